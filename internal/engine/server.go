package engine

import (
	"cmp"
	"crypto/tls"
	"errors"
	"time"

	"go.opentelemetry.io/otel/sdk/trace"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/rpc/encryption"
	"go.temporal.io/server/temporal"
	"go.uber.org/fx"
)

// A database works only under the cluster name and shard count that it began with.
const (
	clusterName   = "active"
	historyShards = 1
)

// maxPayload is Temporal's limit. Left alone, both ends warn at a quarter of it, on every query of a large run.
const maxPayload = 2 << 20

func startServer(db *database, ports ports, tlsConfig *tls.Config, log *serverLog, lasting bool) (temporal.Server, error) {
	// Otherwise the first worker to start hashes the whole executable.
	worker.SetBinaryChecksum("sundown")

	services := []string{string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService)}
	if lasting {
		services = append(services, string(primitives.WorkerService))
	}
	// Without static hosts, a restart waits for the dead process to answer gossip.
	hosts := make(map[primitives.ServiceName]static.Hosts)
	for service, port := range ports {
		hosts[service] = static.SingleLocalHost(loopbackAddress(port))
	}
	// The server would send traces wherever OTEL_* variables, set for other programs, point.
	noTraces := fx.Decorate(func() []trace.SpanExporter { return nil })

	server, err := temporal.NewServerFx(fx.Options(temporal.TopLevelModule, noTraces),
		temporal.WithConfig(serverConfig(db, ports)),
		temporal.WithDynamicConfigClient(tuning()),
		temporal.ForServices(services),
		temporal.WithStaticHosts(hosts),
		temporal.WithLogger(log.logger),
		// The certificate is the whole of access control.
		temporal.WithTLSConfigFactory(&encryption.FixedTLSConfigProvider{
			InternodeServerConfig: tlsConfig, InternodeClientConfig: tlsConfig, FrontendServerConfig: tlsConfig, FrontendClientConfig: tlsConfig,
		}),
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()),
		temporal.WithClaimMapper(func(*config.Config) authorization.ClaimMapper { return authorization.NewNoopClaimMapper() }),
	)
	// A service that could not listen only says so to the log, and would panic once started.
	if err := cmp.Or(log.firstFatal(), err); err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	if err := log.firstFatal(); err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return server, nil
}

func serverConfig(db *database, ports ports) *config.Config {
	const store, disabled = "sqlite", "disabled"
	c := &config.Config{Services: make(map[string]config.Service)}
	for service, port := range ports {
		c.Services[string(service)] = config.Service{RPC: config.RPC{BindOnIP: loopback, GRPCPort: port}}
	}
	c.Global.Membership = config.Membership{BroadcastAddress: loopback, MaxJoinDuration: 30 * time.Second}
	c.Persistence = config.Persistence{
		DefaultStore:     store,
		VisibilityStore:  store,
		NumHistoryShards: historyShards,
		DataStores:       map[string]config.DataStore{store: {SQL: &db.config}},
	}
	c.ClusterMetadata = &cluster.Config{
		MasterClusterName:        clusterName,
		CurrentClusterName:       clusterName,
		FailoverVersionIncrement: 10,
		ClusterInformation: map[string]cluster.ClusterInformation{
			clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: ports.frontend(), ClusterID: db.id},
		},
	}
	c.PublicClient.HostPort = ports.frontend()
	c.DCRedirectionPolicy.Policy = "noop"
	c.Archival.History.State, c.Archival.Visibility.State = disabled, disabled
	c.NamespaceDefaults.Archival.History.State, c.NamespaceDefaults.Archival.Visibility.State = disabled, disabled
	return c
}

// tuning fits a server made for a fleet to one user, who is waiting for it.
func tuning() dynamicconfig.StaticClient {
	const unlimited, workers = 100_000, 64
	return dynamicconfig.StaticClient{
		// This would report to Temporal's version service.
		dynamicconfig.EnableServerVersionCheck.Key(): false,

		dynamicconfig.BlobSizeLimitWarn.Key():                       maxPayload,
		dynamicconfig.WorkflowIdReuseMinimalInterval.Key():          time.Duration(0),
		dynamicconfig.ForceSearchAttributesCacheRefreshOnRead.Key(): true,
		dynamicconfig.HistoryCacheHostLevelMaxSize.Key():            1024,
		dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():      1,
		dynamicconfig.MatchingNumTaskqueueWritePartitions.Key():     1,

		// Any shorter timer or retry wait is stretched to this; the default is a second.
		dynamicconfig.TimerProcessorMaxTimeShift.Key(): 25 * time.Millisecond,
		// The default of 20 a second makes each step of a workflow wait its turn.
		dynamicconfig.TransferProcessorMaxPollRPS.Key(): 200,
		dynamicconfig.TimerProcessorMaxPollRPS.Key():    200,

		// The defaults start thousands of goroutines, all for one database that takes one write at a time.
		dynamicconfig.TransferProcessorSchedulerWorkerCount.Key():               workers,
		dynamicconfig.TimerProcessorSchedulerWorkerCount.Key():                  workers,
		dynamicconfig.VisibilityProcessorSchedulerWorkerCount.Key():             workers,
		dynamicconfig.ArchivalProcessorSchedulerWorkerCount.Key():               1,
		dynamicconfig.ReplicationProcessorSchedulerWorkerCount.Key():            1,
		dynamicconfig.ReplicationLowPriorityProcessorSchedulerWorkerCount.Key(): 1,

		dynamicconfig.FrontendRPS.Key():                                  unlimited,
		dynamicconfig.FrontendMaxNamespaceRPSPerInstance.Key():           unlimited,
		dynamicconfig.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(): unlimited,
		dynamicconfig.FrontendPersistenceMaxQPS.Key():                    unlimited,
		dynamicconfig.HistoryRPS.Key():                                   unlimited,
		dynamicconfig.HistoryPersistenceMaxQPS.Key():                     unlimited,
		dynamicconfig.MatchingRPS.Key():                                  unlimited,
		dynamicconfig.MatchingPersistenceMaxQPS.Key():                    unlimited,
	}
}
