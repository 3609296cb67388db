variable "hosts" {
  type = list(object({ name = string, address = string }))
}

variable "power_off" {
  description = "The command that stops the host whose name is appended to it."
  type        = string
}
