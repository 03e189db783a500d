package advise

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/myxce/xce/internal/sim/waiting"
	"github.com/myxce/xce/internal/sim/whatif"
)

type findingsJSON struct {
	Workload    string       `json:"workload"`
	Format      string       `json:"format"`
	Today       todayJSON    `json:"today"`
	Advice      []remedyJSON `json:"advice"`
	NoHelp      []remedyJSON `json:"no_help"`
	Spare       []remedyJSON `json:"spare"`
	Simulations int          `json:"simulations"`
	Notes       []string     `json:"notes"`
	whatif.CheckJSON
}

type todayJSON struct {
	Policy   string        `json:"policy"`
	MeanWait float64       `json:"mean_wait_s"`
	NeverRun int           `json:"never_run"`
	Causes   waiting.Split `json:"causes"`
	Config   string        `json:"config"`
}

type remedyJSON struct {
	Kind    string       `json:"kind"`
	Summary string       `json:"summary"`
	Result  string       `json:"result"`
	Changes []changeJSON `json:"changes"`
	savingJSON
	Rescued  int         `json:"rescued"`
	Stranded int         `json:"stranded"`
	Delayed  int         `json:"delayed"`
	Losers   []loserJSON `json:"losers"`
	Config   string      `json:"config"`
}

// savingJSON has null for a trial that strands jobs or did not run.
type savingJSON struct {
	Saved      *float64 `json:"saved_s"`
	SavedShare *float64 `json:"saved_share"`
	MeanWait   *float64 `json:"mean_wait_s"`
}

type changeJSON struct {
	Kind      string      `json:"kind"`
	Subject   string      `json:"subject"`
	Size      int         `json:"size"`
	LevelsOff bool        `json:"levels_off"`
	Sizes     []pointJSON `json:"sizes"`
}

type pointJSON struct {
	Size int `json:"size"`
	savingJSON
}

type loserJSON struct {
	By    string  `json:"by"`
	Name  string  `json:"name"`
	Jobs  int     `json:"jobs"`
	Added float64 `json:"added_mean_wait_s"`
}

// WriteJSON prints the findings as one object.
func (f *Findings) WriteJSON(w io.Writer) error {
	today := todayJSON{
		Policy: string(f.today.result.Policy), MeanWait: f.today.meanAfter(0), NeverRun: f.today.stuck,
		Causes: f.today.split, Config: string(f.files.base.Source),
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(findingsJSON{
		Workload: f.subject.Name, Format: f.subject.Format(), Today: today,
		Advice: f.remediesJSON(f.advice), NoHelp: f.remediesJSON(f.futile), Spare: f.remediesJSON(f.spare),
		Simulations: f.simulations, Notes: append([]string{}, f.allNotes()...), CheckJSON: f.check(),
	})
}

// check has every warning that the command prints.
func (f *Findings) check() whatif.CheckJSON {
	return f.subject.CheckJSON(slices.Concat(f.files.given.Warnings, f.Doubts()))
}

func (f *Findings) remediesJSON(remedies []remedy) []remedyJSON {
	list := []remedyJSON{}
	for _, r := range remedies {
		j := remedyJSON{
			Kind: r.moves[0].kind.String(), Summary: r.summary(), Result: f.verdict(r.trial), savingJSON: f.savingJSON(r.trial),
			Rescued: r.rescued, Stranded: r.stranded, Delayed: r.delayed, Losers: []loserJSON{},
		}
		if r.file != nil {
			j.Config = string(r.file.Source)
		}
		for i := range r.moves {
			j.Changes = append(j.Changes, f.changeJSON(r, i))
		}
		for _, l := range r.users {
			j.Losers = append(j.Losers, loserJSON{"user", l.name, l.jobs, l.mean()})
		}
		for _, l := range r.queues {
			j.Losers = append(j.Losers, loserJSON{"queue", l.name, l.jobs, l.mean()})
		}
		list = append(list, j)
	}
	return list
}

func (f *Findings) changeJSON(r remedy, i int) changeJSON {
	m := r.moves[i]
	j := changeJSON{Kind: m.kind.String(), Subject: m.subject, Size: m.size, Sizes: []pointJSON{}}
	if r.curves == nil {
		return j
	}
	j.LevelsOff = r.levelsOff(i)
	for _, t := range r.curves[i] {
		j.Sizes = append(j.Sizes, pointJSON{t.moves[i].size, f.savingJSON(t)})
	}
	return j
}

func (f *Findings) savingJSON(t *trial) savingJSON {
	if !t.sound() {
		return savingJSON{}
	}
	share, mean := f.today.shareOf(t.saved), f.today.meanAfter(t.saved)
	return savingJSON{Saved: &t.saved, SavedShare: &share, MeanWait: &mean}
}
