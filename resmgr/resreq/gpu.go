package resreq

import (
	"cmp"
	"slices"
	"strings"

	"github.com/myxce/xce/resmgr"
)

// GPUSettings is gpu[], which says which GPUs rusage[] reserves, and how. Its keys are those of LSF's bsub -gpu.
// What is not given is zero.
type GPUSettings struct {
	// Model is gmodel: a name such as "A100", perhaps with a size, as in "TeslaV100-32G".
	Model string
	// Memory is gmem, in MB, which is reserved on each GPU.
	Memory resmgr.Amount
	// Mode is "shared" or "exclusive_process", and JobExclusive is "yes" or "no".
	Mode, JobExclusive string
}

const (
	sharedMode    = "shared"
	exclusiveMode = "exclusive_process"
	maxModelSize  = 100
)

// Shared reports whether other jobs that share may have the same GPUs. A job must ask for that, by either key.
func (g GPUSettings) Shared() bool {
	return (g.Mode == sharedMode || g.JobExclusive == "no") && g.Mode != exclusiveMode && g.JobExclusive != "yes"
}

// Suits reports whether a GPU is of the model, and has the memory if that is known. Model must spell whole words of
// the GPU's, in either case and whatever stands between them, so "A100" is an "NVIDIA A100-SXM4-80GB", and "A10" is not.
func (g GPUSettings) Suits(gpu resmgr.GPU) bool {
	if gpu.Memory > 0 && gpu.Memory < g.Memory {
		return false
	}
	if g.Model == "" || spellsWords(g.Model, gpu.Model) {
		return true
	}
	dash := strings.LastIndexByte(g.Model, '-')
	size, hasUnit, err := parseQuantity(g.Model[dash+1:])
	// A GPU reports a little less than the size that it is sold by.
	return dash > 0 && err == nil && hasUnit && spellsWords(g.Model[:dash], gpu.Model) &&
		max(size-gpu.Memory, gpu.Memory-size) <= size/10
}

func spellsWords(wanted, name string) bool {
	split := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == '_' || !isWordRune(r) })
	}
	wanted = strings.Join(split(wanted), "")
	words := split(name)
	for first := range words {
		for last := first; last < len(words); last++ {
			if strings.Join(words[first:last+1], "") == wanted {
				return true
			}
		}
	}
	return false
}

// String returns what stands in the brackets.
func (g GPUSettings) String() string {
	var items []string
	add := func(key, value string) {
		if value != "" {
			items = append(items, key+"="+value)
		}
	}
	add("mode", g.Mode)
	add("j_exclusive", g.JobExclusive)
	add("gmodel", g.Model)
	if g.Memory > 0 {
		add("gmem", g.Memory.String()+"MB")
	}
	return strings.Join(items, ":")
}

// over merges key by key, as LSF does.
func (g GPUSettings) over(base GPUSettings) GPUSettings {
	return GPUSettings{
		Model: cmp.Or(g.Model, base.Model), Memory: cmp.Or(g.Memory, base.Memory),
		Mode: cmp.Or(g.Mode, base.Mode), JobExclusive: cmp.Or(g.JobExclusive, base.JobExclusive),
	}
}

func (p *parser) gpu() {
	g := &p.result.GPU
	for more := true; more; more = p.acceptSeparator() {
		switch {
		case p.acceptKey("mode"):
			g.Mode = p.either(sharedMode, exclusiveMode)
		case p.acceptKey("j_exclusive"):
			g.JobExclusive = p.either("yes", "no")
		case p.acceptKey("gmodel"):
			g.Model = p.gpuModel()
		case p.acceptKey("gmem"):
			g.Memory = p.gpuMemory()
		default:
			p.expected("mode, j_exclusive, gmodel or gmem")
		}
	}
}

func (p *parser) either(a, b string) string {
	word := p.peekWord()
	if word != a && word != b {
		p.expected(a + " or " + b)
	}
	p.accept(word)
	return word
}

func (p *parser) gpuModel() string {
	model := p.peekWhile(func(r rune) bool { return r == '-' || isWordRune(r) })
	if model == "" || len(model) > maxModelSize {
		p.failAt(p.pos, "expected a model of up to %d letters, digits, '.', '-' and '_'", maxModelSize)
	}
	p.accept(model)
	return model
}

// gpuMemory takes a bare number as MB, whatever the cluster's unit.
func (p *parser) gpuMemory() resmgr.Amount {
	start := p.start()
	mb, err := ParseMemory(p.word("a size such as 512 or 16GB"), "")
	if err != nil {
		p.failAt(start, "%v", err)
	}
	return mb
}

// WithGPUNames returns r with each reservation of GPUs under the name of [resmgr.Catalog.GPU], whether it was for gpu
// or for a name of [resmgr.Catalog.IsGPU].
// Of several in one alternative the largest holds. One of ngpus_shared implies mode=shared.
func (r *Requirement) WithGPUNames(c *resmgr.Catalog) *Requirement {
	gpu, hasGPUs := c.GPU()
	if !hasGPUs {
		return r
	}
	renamed := *r
	renamed.Usage = slices.Clone(r.Usage)
	for i, alternative := range r.Usage {
		var kept []Usage
		for _, u := range alternative {
			if u.Resource == "ngpus_shared" && c.IsGPU(u.Resource) {
				renamed.GPU.Mode = cmp.Or(r.GPU.Mode, sharedMode)
			}
			if u.Resource == "gpu" || c.IsGPU(u.Resource) {
				u.Resource = c.Definition(gpu).Name
			}
			switch earlier := indexOfUsage(kept, u.Resource); {
			case earlier < 0:
				kept = append(kept, u)
			case u.Amount > kept[earlier].Amount:
				kept[earlier] = u
			}
		}
		renamed.Usage[i] = kept
	}
	renamed.Alternatives = r.mapTerms(func(own *Requirement) *Requirement { return own.WithGPUNames(c) })
	return &renamed
}
