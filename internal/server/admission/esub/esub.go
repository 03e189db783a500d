// Package esub runs a site's submission scripts by LSF's protocol.
//
// A script reads the job from the file $LSB_SUB_PARM_FILE, writes its changes to $LSB_SUB_MODIFY_FILE and
// $LSB_SUB_MODIFY_ENVFILE, and refuses the job by exiting with $LSB_SUB_ABORT_VALUE. Nothing that a user sends
// chooses a mandatory script, or reaches its environment or its arguments.
package esub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/wire"
)

// maxOptional is the most scripts that one request may name.
const maxOptional = 16

// Request is a submission or a modification, and who makes it.
type Request struct {
	User, Owner, Host string
	UID               int
	// JobID is set for a modification.
	JobID  int64
	DryRun bool
	// Job is the whole of what is asked for. Its Hooks name the optional scripts.
	Job wire.Submission
}

// Runner runs the scripts of one cluster. Its zero value is ready, and goroutines may share it.
type Runner struct{ turns turns }

// script is a file in the site's folder, with its arguments.
type script struct {
	file string
	args []string
}

// Run returns the job as the scripts leave it, and what they say to the user. Each sees the changes of those before it.
func (r *Runner) Run(ctx context.Context, site *config.Config, request Request) (job wire.Submission, messages []string, err error) {
	scripts, err := choose(site.Esub, request.Job.Hooks)
	if err != nil {
		return job, nil, err
	}
	for _, s := range scripts {
		said, err := r.apply(ctx, site, s, &request)
		if ctx.Err() != nil {
			return job, nil, ctx.Err()
		}
		if err != nil {
			return job, nil, wire.ErrDenied.Errorf("request aborted by %s: %v", s.file, err)
		}
		messages = append(messages, said...)
	}
	return request.Job, messages, nil
}

// apply runs one script, and makes its changes in the request.
func (r *Runner) apply(ctx context.Context, site *config.Config, s script, request *Request) (messages []string, err error) {
	done, err := r.turns.take(ctx, request.User+"/"+s.file)
	if err != nil {
		return nil, err
	}
	defer done()
	shown := show(request, site.Sched.MemoryUnit)
	out, err := execute(ctx, site, s, request, shown.text())
	if err != nil {
		return nil, err
	}
	if err := checkEchoes(shown, s.args, out); err != nil {
		return nil, err
	}
	ignored, err := modify(&request.Job, shown, out.modify, site.Sched.MemoryUnit)
	if err != nil {
		return nil, fmt.Errorf("its modify file is wrong: %w", err)
	}
	if request.Job.Env, err = modifyEnv(request.Job.Env, out.modifyEnv); err != nil {
		return nil, fmt.Errorf("its file of variables is wrong: %w", err)
	}
	for line := range strings.Lines(out.message) {
		messages = append(messages, strings.TrimSuffix(line, "\n"))
	}
	if len(ignored) > 0 {
		messages = append(messages, fmt.Sprintf("ignoring %s, which %s sets", strings.Join(ignored, ", "), s.file))
	}
	return messages, nil
}

// choose lists a request's scripts in LSF's order: the plain esub, the mandatory ones, and those that hooks names.
func choose(site config.Esub, hooks string) (scripts []script, err error) {
	present, err := exists(site.Dir, "esub")
	if err != nil {
		return nil, err
	}
	if present {
		scripts = append(scripts, script{file: "esub"})
	}
	for _, name := range site.Mandatory {
		scripts = append(scripts, script{file: "esub." + name})
	}
	optional, err := parseHooks(hooks)
	if err != nil {
		return nil, wire.ErrInvalid.Errorf("bad hooks %.80q: %v", hooks, err)
	}
	for _, s := range optional {
		if present, err = exists(site.Dir, s.file); err != nil {
			return nil, err
		} else if !present {
			return nil, wire.ErrInvalid.Errorf("the site has no script %s", s.file)
		}
		// A user's arguments never replace the run that the site asks for.
		if !slices.ContainsFunc(scripts, func(t script) bool { return t.file == s.file && slices.Equal(t.args, s.args) }) {
			scripts = append(scripts, s)
		}
	}
	return scripts, nil
}

// exists fails if the folder itself is gone, since a lost mount must not let jobs in unseen.
func exists(dir, file string) (bool, error) {
	_, err := os.Lstat(filepath.Join(dir, file))
	if err == nil {
		return true, nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(dir)
	}
	if err != nil {
		return false, wire.ErrDenied.Errorf("request aborted by esub: the site's scripts cannot be read: %v", err)
	}
	return false, nil
}

var hookForm = regexp.MustCompile(`^([^\s(),]+)\s*(?:\(((?:[^()]|\([^()]*\))*)\))?[\s,]*`)

// parseHooks reads "name other(argument,argument)".
func parseHooks(text string) (scripts []script, err error) {
	for text = strings.TrimSpace(text); text != ""; {
		m := hookForm.FindStringSubmatch(text)
		switch {
		case m == nil || !config.IsEsubName(m[1]):
			return nil, errors.New("expected names of letters, digits, '_' and '-', each with any arguments as name(one,two)")
		case len(scripts) == maxOptional:
			return nil, fmt.Errorf("the limit is %d scripts", maxOptional)
		}
		s := script{file: "esub." + m[1]}
		if strings.TrimSpace(m[2]) != "" {
			for arg := range strings.SplitSeq(m[2], ",") {
				s.args = append(s.args, oneLine(strings.TrimSpace(arg)))
			}
		}
		scripts, text = append(scripts, s), text[len(m[0]):]
	}
	return scripts, nil
}
