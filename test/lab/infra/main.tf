resource "terraform_data" "cluster" {
  input = "staging"
}

module "nodes" {
  source    = "./nodes"
  cluster   = terraform_data.cluster.id
  hosts     = var.hosts
  power_off = var.power_off
}

resource "terraform_data" "bystander" {
  input = "no part of the cluster"
}
