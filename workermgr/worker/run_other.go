//go:build !linux

package worker

import (
	"context"
	"errors"
	"fmt"
)

func initSupervisor() {}

func run(context.Context, Options) error {
	return fmt.Errorf("a worker needs Linux: %w", errors.ErrUnsupported)
}
