package bsub

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/wire"
)

// gpuFacts are settings of -gpu that only say what is so anyway.
var gpuFacts = []string{"mps=no", "aff=no", "block=no", "gpack=no", "gvendor=nvidia"}

// setGPUs reads "-" or settings such as "num=2/task:mode=shared".
func setGPUs(r *Request, v string) error {
	count, scope := "1", "host"
	var settings, unused []string
	for item := range strings.SplitSeq(plainPunctuation(v), ":") {
		key, value, isSetting := strings.Cut(item, "=")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		switch plain := key + "=" + strings.ToLower(value); {
		case !isSetting && (key == "-" || key == ""), slices.Contains(gpuFacts, plain):
		case !isSetting:
			return errors.New(`expected "-" or settings such as num=2:mode=shared`)
		case key == "num":
			count, scope, _ = strings.Cut(value, "/")
		case key == "mode" || key == "j_exclusive":
			settings = append(settings, plain)
		case key == "gmodel" || key == "gmem":
			settings = append(settings, key+"="+strings.Join(strings.Fields(value), ""))
		default:
			unused = append(unused, key)
		}
	}
	n, err := strconv.ParseUint(count, 10, 31)
	if err != nil || scope != "" && scope != "host" && scope != "task" {
		return errors.New("expected num=N, num=N/host or num=N/task")
	}
	var valid []string
	for _, setting := range settings {
		if err := checkGPUSetting(setting); err != nil { // the first release took any value, with a warning
			r.Warnings = append(r.Warnings, "of -gpu, ignoring "+err.Error())
		} else {
			valid = append(valid, setting)
		}
	}
	r.GPUs = wire.GPUs{Count: int(n), PerSlot: scope == "task", Settings: strings.Join(valid, ":")}
	if len(unused) > 0 {
		r.Warnings = append(r.Warnings, "of -gpu, ignoring "+strings.Join(unused, ", "))
	}
	return nil
}

func checkGPUSetting(setting string) error {
	_, err := resreq.Parse("gpu[" + setting + "]")
	if fault, failed := errors.AsType[*resreq.SyntaxError](err); failed {
		return fmt.Errorf("%.60q: %s", setting, fault.Message)
	}
	return err
}
