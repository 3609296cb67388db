variable "cluster" {
  type = string
}

variable "hosts" {
  type = list(object({ name = string, address = string }))
}

variable "power_off" {
  type = string
}

resource "terraform_data" "vm" {
  count = length(var.hosts)
  input = { name = var.hosts[count.index].name, address = var.hosts[count.index].address }

  # A destroy provisioner can read nothing but its own resource.
  triggers_replace = { cluster = var.cluster, power_off = var.power_off }

  provisioner "local-exec" {
    when    = destroy
    command = "${self.triggers_replace.power_off}${self.input.name}"
  }
}
