# A cluster on the lab's hosts, as it would be on AWS. The test adds required_providers, and the AWS provider's block.

variable "addresses" { type = list(string) }
variable "nodes" { type = number }
variable "kubeconfig" { type = string }

provider "kubernetes" { config_path = var.kubeconfig }

resource "aws_vpc" "cluster" {
  cidr_block = "198.18.0.0/16"
  tags       = { Name = "vpc" }
}

resource "aws_subnet" "nodes" {
  vpc_id            = aws_vpc.cluster.id
  cidr_block        = "198.18.0.0/16"
  availability_zone = "eu-west-1a"
  tags              = { Name = "subnet" }
}

resource "aws_instance" "node" {
  count         = var.nodes
  ami           = "ami-12345678"
  instance_type = "t3.small"
  subnet_id     = aws_subnet.nodes.id
  private_ip    = var.addresses[count.index]
  tags          = { Name = "node${count.index + 1}" }
}

resource "aws_ebs_volume" "data" {
  count             = var.nodes
  availability_zone = "eu-west-1a"
  size              = 1
  tags              = { Name = "volume${count.index + 1}" }
}

resource "aws_volume_attachment" "node" {
  count       = var.nodes
  device_name = "/dev/sdf"
  instance_id = aws_instance.node[count.index].id
  volume_id   = aws_ebs_volume.data[count.index].id
}

resource "aws_route53_zone" "site" { name = "example.com" }

resource "aws_route53_record" "node" {
  count   = var.nodes
  zone_id = aws_route53_zone.site.zone_id
  name    = "node${count.index + 1}"
  type    = "A"
  ttl     = 60
  records = [aws_instance.node[count.index].private_ip]
}

resource "kubernetes_config_map_v1" "shop" {
  metadata { name = "shop" }
  data = { nodes = join(",", aws_instance.node[*].private_ip) }
}

# It stands for what a provider keeps in a service of the cluster, and can remove only while that service is there.
resource "terraform_data" "catalogue" {
  input = { kubeconfig = var.kubeconfig, service = kubernetes_config_map_v1.shop.metadata[0].name }
  provisioner "local-exec" {
    when    = destroy
    command = "kubectl --kubeconfig '${self.input.kubeconfig}' get configmap ${self.input.service}"
  }
}

output "last" { value = aws_instance.node[var.nodes - 1].private_ip }

# These are not the cluster's.
resource "aws_vpc" "office" {
  cidr_block = "192.0.2.0/24"
  tags       = { Name = "office-vpc" }
}

resource "aws_subnet" "office" {
  vpc_id     = aws_vpc.office.id
  cidr_block = "192.0.2.0/24"
  tags       = { Name = "office-subnet" }
}

resource "aws_instance" "bastion" {
  ami           = "ami-12345678"
  instance_type = "t3.small"
  subnet_id     = aws_subnet.office.id
  private_ip    = "192.0.2.10"
  tags          = { Name = "bastion" }
}

resource "aws_route53_record" "bastion" {
  zone_id = aws_route53_zone.site.zone_id
  name    = "bastion"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.10"]
}
