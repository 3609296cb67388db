package terraform

import (
	"testing"

	"github.com/sundown/sundown/test/lab/moto"
	"github.com/sundown/sundown/test/lab/tools"
)

const awsRegion = "eu-west-1"

// onAWS has the real provider apply config to moto. The provider's block is in provider.tf.
func onAWS(t *testing.T, config string) (*folder, *moto.Server) {
	aws, f := moto.Start(t), written(t, tools.Terraform, config)
	f.write("provider.tf", aws.Provider(awsRegion))
	f.run("init", "-plugin-dir="+aws.PluginDir)
	f.run("apply", "-auto-approve")
	return f, aws
}
