package replaytest

import (
	"reflect"

	"github.com/myxce/xce/sched"
)

// FullJob returns a job of the queue "normal" in which no field is zero, fields added later included. A test that
// compares it with a copy so finds any field that the copy drops. Its Hosts are "h1".
func FullJob() sched.Job {
	var job sched.Job
	next := int64(0)
	fill(reflect.ValueOf(&job).Elem(), &next)
	job.Queue, job.Requirement, job.Dependency, job.Hosts = "normal", "rusage[mem=1]", "done(999)", []string{"h1"}
	job.Array = []sched.Range{{First: 1, Last: 3, Step: 2}}
	return job
}

// fill gives each number a higher value than the one before.
func fill(v reflect.Value, next *int64) {
	*next++
	switch {
	case v.CanInt():
		v.SetInt(*next)
	case v.CanUint():
		v.SetUint(uint64(*next))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString("text" + string(rune('a'+*next%26)))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), next)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), next)
		}
	default:
		panic("cannot fill a " + v.Type().String())
	}
}
