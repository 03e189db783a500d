package state

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Few letters make for equal names, equal values, empty variables and ones without a name.
var variables = rapid.SliceOfN(rapid.StringMatching(`[AB]{0,3}=?[xy=]{0,9}`), 1, 12)

func TestAPatchMakesTheEnvironmentAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old := variables.Draw(t, "base")
		mixed := rapid.SliceOfN(rapid.SampledFrom(slices.Concat(old, variables.Draw(t, "others"))), 1, 12)
		env := rapid.OneOf(mixed, rapid.Just(old), rapid.Just(old[:(len(old)+1)/2])).Draw(t, "env")
		base := strings.Join(old, "\x00")
		patch, _ := diffEnv(base, env, math.MaxInt)
		if got, want := patch.apply(base), strings.Join(env, "\x00"); got != want || !patch.fits(base) {
			t.Fatalf("patch %q makes %q, want %q", patch, got, want)
		}
	})
}

func FuzzEnvPatch(f *testing.F) {
	f.Add("\x01x\x02\x01", "abc")
	f.Add("\x00\x04\x00", "abc")
	f.Add("\x09x", "abc")
	f.Fuzz(func(t *testing.T, patch, base string) {
		if env := envPatch(patch).apply(base); len(env) > (len(base)+1)*(len(patch)+1) {
			t.Errorf("%d bytes came of it", len(env))
		}
	})
}

// envOf returns 4 KB, of which family decides every nth variable.
func envOf(family, nth int) (env []string) {
	for i := range 64 {
		value := strings.Repeat("x", 56)
		if i%nth == 0 {
			value = strings.Repeat(fmt.Sprintf("%04d", family), 14)
		}
		env = append(env, fmt.Sprintf("VAR_%02d=%s", i, value))
	}
	return env
}

func TestSimilarEnvironmentsTakeFewBytes(t *testing.T) {
	step := func(env []string, n int) []string { return slices.Insert(env, n%len(env), fmt.Sprint("STEP=", n)) }
	for name, c := range map[string]struct {
		env  func(n int) []string
		most int
	}{
		"equal":   {func(int) []string { return envOf(0, 1) }, 3},
		"added":   {func(n int) []string { return step(envOf(0, 1), n) }, 50},
		"missing": {func(n int) []string { return slices.Delete(envOf(0, 1), n%60, n%60+n%3) }, 50},
		"changed": {func(n int) []string {
			env := envOf(0, 1)
			env[n%64], env[n*7%64] = fmt.Sprintf("VAR_%02d=%d", n%64, n), env[n*7%64]+":/more"
			return env
		}, 60},
		"within one long value": {func(n int) []string {
			return []string{fmt.Sprint("PATH=", strings.Repeat("/a", 1000), n, strings.Repeat("/b", 1000))}
		}, 30},
		"in another order":       {func(n int) []string { return slices.Concat(envOf(0, 1)[n%64:], envOf(0, 1)[:n%64]) }, 30},
		"unlike bases in turn":   {func(n int) []string { return step(envOf(n%30, 1), n) }, 120},
		"related bases in turn":  {func(n int) []string { return step(envOf(n%30, 4), n) }, 500},
		"a user who has gone on": {func(n int) []string { return step(envOf(min(n, 1), 4), n) }, 60},
	} {
		const jobs = 2000
		bases, stored, bytes := newEnvBases(), map[Hash]bool{}, 0
		for n := range jobs {
			env := c.env(n)
			base, patch := bases.split("ann", env, true)
			if got := (&common{env: base, envPatch: patch}).environment(); !slices.Equal(got, env) {
				t.Fatalf("%s: job %d has %q, want %q", name, n, got, env)
			}
			bytes += len(patch)
			if !stored[base.hash] {
				stored[base.hash] = true
				bytes += len(base.data)
			}
		}
		if bytes/jobs > c.most {
			t.Errorf("%s: %d bytes a job, want at most %d", name, bytes/jobs, c.most)
		}
	}
}

func TestABaseServesOnlyItsUserAndOnlyFromTheSecondLevel(t *testing.T) {
	bases, env := newEnvBases(), envOf(0, 1)
	bases.split("ann", append(envOf(0, 1), "TOKEN=secret"), true)
	for user, mayPatch := range map[string]bool{"bob": true, "ann": false} {
		if base, patch := bases.split(user, env, mayPatch); base.text() != strings.Join(env, "\x00") || patch != "" {
			t.Errorf("%s got the patch %q", user, patch)
		}
	}
}
