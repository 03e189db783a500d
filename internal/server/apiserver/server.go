// Package apiserver serves a cluster's state over HTTP, read-only: JSON, server-sent events,
// Prometheus metrics and the dashboard. openapi.yaml describes the routes.
package apiserver

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/exp/slog"
	"golang.org/x/net/netutil"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const (
	maxConnections = 1024
	maxHeaderBytes = 16 << 10
	headerTimeout  = 10 * time.Second
	requestTimeout = 30 * time.Second
	idleTimeout    = 2 * time.Minute
)

// Source is the cluster that a Server shows. A *client.Client has all but the last three methods.
type Source interface {
	Cluster(ctx context.Context) (wire.Cluster, error)
	Page(ctx context.Context, filter wire.Filter, after sched.JobRef, limit int) (wire.Page, error)
	Why(ctx context.Context, ref sched.JobRef) (sched.Explanation, error)
	Hosts(ctx context.Context) ([]wire.Host, error)
	Queues(ctx context.Context) ([]sched.QueueStatus, error)
	Resources(ctx context.Context) ([]wire.Resource, error)
	Elastic(ctx context.Context) ([]sched.ElasticStatus, error)
	Demand(ctx context.Context) ([]sched.Demand, error)
	Report(ctx context.Context, query wire.ReportQuery) (wire.Report, error)
	Watch(ctx context.Context, ready func() error, handle func(wire.Event) error) error
	Users(ctx context.Context) ([]wire.User, error)
	Shares(ctx context.Context) ([]sched.ShareTree, error)
	Reservations(ctx context.Context) ([]sched.AdvanceReservationStatus, error)

	JobTable(ctx context.Context, filter wire.Filter, query rpc.TableQuery) (rpc.Table, error)
	Ends(ctx context.Context, query rpc.EndsQuery) (rpc.Ends, error)
	Pool(ctx context.Context, name string) (wire.Pool, error)
}

// Options configure a Server. An Addr off loopback needs all three files.
type Options struct {
	Addr                         string
	CertFile, KeyFile, TokenFile string
	Logger                       *slog.Logger
}

// Server is a bound address that does not answer until Serve is called.
type Server struct {
	listener net.Listener
	scheme   string
	access   access
	logger   *slog.Logger
}

// Listen checks opts and binds the address, so that a fault shows before anything else starts.
func Listen(opts Options) (*Server, error) {
	addr, err := net.ResolveTCPAddr("tcp", opts.Addr)
	if err != nil {
		return nil, fmt.Errorf("the HTTP address must be HOST:PORT, such as 127.0.0.1:8080: %w", err)
	}
	s := &Server{scheme: "http", logger: opts.Logger, access: access{loopback: addr.IP.IsLoopback()}}
	if s.logger == nil {
		s.logger = slog.Default()
	}
	if !s.access.loopback && (opts.CertFile == "" || opts.TokenFile == "") {
		return nil, fmt.Errorf("other machines can reach %s, so it needs TLS and a token (--http-cert, --http-key and --http-token-file); "+
			"for this machine alone, use 127.0.0.1:%d", opts.Addr, addr.Port)
	}
	if s.access.token, err = readToken(opts.TokenFile, s.logger); err != nil {
		return nil, err
	}
	secure, err := loadTLS(opts)
	if err != nil {
		return nil, err
	}
	if s.listener, err = net.ListenTCP("tcp", addr); err != nil {
		return nil, fmt.Errorf("serve HTTP: %w", err)
	}
	s.listener = netutil.LimitListener(s.listener, maxConnections)
	if secure != nil {
		s.listener, s.scheme = tls.NewListener(s.listener, secure), "https"
	}
	return s, nil
}

func loadTLS(opts Options) (*tls.Config, error) {
	switch {
	case opts.CertFile == "" && opts.KeyFile == "":
		return nil, nil
	case opts.CertFile == "" || opts.KeyFile == "":
		return nil, errors.New("TLS needs both --http-cert and --http-key")
	}
	certificate, err := tls.LoadX509KeyPair(opts.CertFile, opts.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("load the HTTP certificate: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

// URL returns the address of the dashboard.
func (s *Server) URL() string { return s.scheme + "://" + s.listener.Addr().String() + "/" }

// Close frees the address of a Server that will not serve.
func (s *Server) Close() error { return s.listener.Close() }

// Serve answers requests until ctx ends, and then closes every connection and returns nil.
func (s *Server) Serve(ctx context.Context, source Source) error {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	api := newAPI(ctx, source, s.logger)
	watching.Go(func() { api.hub.run(ctx) })
	server := &http.Server{
		Handler:           s.access.guard(api.routes()),
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		WriteTimeout:      2 * requestTimeout,
		IdleTimeout:       idleTimeout,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(s.logger.Handler(), slog.LevelDebug),
	}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve HTTP: %w", err)
	}
	return nil
}
