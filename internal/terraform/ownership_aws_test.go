package terraform

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const nodeWithData = `
resource "aws_vpc" "main" { cidr_block = "192.0.2.0/24" }
resource "aws_subnet" "zone" {
  count             = 2
  vpc_id            = aws_vpc.main.id
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 1, count.index)
  availability_zone = "eu-west-1${["a", "b"][count.index]}"
}
resource "aws_instance" "node" {
  count         = 2
  ami           = "ami-12345678"
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.zone[count.index].id
}
resource "aws_eip" "node" {
  count    = 2
  instance = aws_instance.node[count.index].id
}
resource "aws_security_group" "allow" {
  count  = 2
  vpc_id = aws_vpc.main.id
  ingress {
    protocol    = "tcp"
    from_port   = 5432
    to_port     = 5432
    cidr_blocks = ["${aws_instance.node[count.index].private_ip}/32"]
  }
}
resource "aws_ami_from_instance" "golden" {
  name               = "golden"
  source_instance_id = aws_instance.node[1].id
}
resource "aws_kms_key" "main" {}
resource "aws_ebs_volume" "ledger" {
  availability_zone = "eu-west-1a"
  size              = 1
  encrypted         = true
  kms_key_id        = aws_kms_key.main.arn
}
`

// The database is imported, since the provider waits a whole minute for a new one.
const importedDatabase = `
import {
  to = aws_db_instance.orders
  id = "orders"
}
resource "aws_db_instance" "orders" {
  instance_class         = "db.t3.micro"
  vpc_security_group_ids = [aws_security_group.allow[1].id]
  lifecycle { ignore_changes = all }
}
`

func TestOnAWSANodeLeavesItsDatabaseAndAKeptVolumeItsKey(t *testing.T) {
	t.Parallel()
	f, aws := onAWS(t, nodeWithData)
	aws.Query(awsRegion, "rds", fmt.Sprint("Action=CreateDBInstance&DBInstanceIdentifier=orders&Engine=postgres&DBInstanceClass=db.t3.micro",
		"&AllocatedStorage=5&MasterUsername=orders&VpcSecurityGroupIds.VpcSecurityGroupId.1=", f.ids()["aws_security_group.allow[1]"]))
	f.write("database.tf", importedDatabase)
	f.run("apply", "-auto-approve")
	ids := f.ids()
	living := func() (found []string) {
		there := aws.Living(awsRegion)
		for address, id := range ids {
			if slices.Contains(there, id) {
				found = append(found, address)
			}
		}
		return found
	}
	lasting := []string{
		"aws_db_instance.orders", "aws_security_group.allow[0]", "aws_security_group.allow[1]", "aws_subnet.zone[0]", "aws_subnet.zone[1]",
		"aws_ami_from_instance.golden", "aws_ebs_volume.ledger", "aws_kms_key.main",
	}

	seen := f.inspect("aws_instance.node[1]")
	f.destroy(seen)
	require.ElementsMatch(t, append(lasting, "aws_instance.node[0]", "aws_eip.node[0]"), living())
	assert.Subset(t, seen.Kept, []string{"aws_db_instance.orders", "aws_ami_from_instance.golden", "aws_security_group.allow[1]"})

	f.cfg.Keep = []string{"aws_ebs_volume.ledger", "aws_db_instance.orders", "aws_ami_from_instance.golden"}
	seen = f.inspect()
	f.destroy(seen)
	assert.ElementsMatch(t, lasting, living())
	assert.Subset(t, seen.Kept, []string{"aws_kms_key.main", "aws_security_group.allow[1]", "aws_vpc.main"})
}
