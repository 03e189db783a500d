//go:build !linux

package controller

import (
	"context"
	"errors"
)

func run(context.Context, Options) error { return errors.New("a controller needs Linux") }
