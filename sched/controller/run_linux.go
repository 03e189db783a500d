package controller

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/server/admission"
	"github.com/myxce/xce/internal/server/apiserver"
	"github.com/myxce/xce/internal/server/controller"
	"github.com/myxce/xce/internal/server/serve"
	"github.com/myxce/xce/internal/textui/logbridge"
)

func run(ctx context.Context, o Options) error {
	join := strings.FieldsFunc(o.Join, func(r rune) bool { return r == ',' || r == ' ' })
	switch {
	case o.Dir == "":
		return errors.New("a controller needs a Dir")
	case o.Listen == "" && (o.Advertise != "" || len(join) > 0):
		return errors.New("a controller with Advertise or Join needs Listen")
	}
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return err
	}
	log := logbridge.New(o.Logger)
	settings, err := loadConfig(o, log)
	if err != nil {
		return err
	}
	inner := controller.Options{
		Dir: dir, Config: settings, Strategy: o.Strategy, Logger: log,
		Network: controller.NetworkOptions{Listen: o.Listen, Advertise: o.Advertise, Join: join, Token: o.Token},
	}
	if o.Admit != nil {
		inner.Admit = func(ctx context.Context, r *admission.Request) error { return o.Admit(ctx, (*Request)(r)) }
	}
	return serve.Run(ctx, serve.Options{
		Controller: inner, Ready: o.Ready,
		HTTP: apiserver.Options{Addr: o.HTTP.Addr, CertFile: o.HTTP.CertFile, KeyFile: o.HTTP.KeyFile, TokenFile: o.HTTP.TokenFile, Logger: log},
	})
}

// loadConfig returns nil if the options give no configuration.
func loadConfig(o Options, log *slog.Logger) (settings *config.Config, err error) {
	switch {
	case o.Config != "":
		settings, err = config.Parse(cmp.Or(o.ConfigFile, "Config"), []byte(o.Config))
	case o.ConfigFile != "":
		settings, err = config.Load(o.ConfigFile)
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for _, warning := range settings.Warnings {
		log.Warn(warning)
	}
	settings.File = ""
	if o.ConfigFile != "" {
		settings.File, err = filepath.Abs(o.ConfigFile) // the working directory may change before a reload
	}
	return settings, err
}
