package view

import (
	"time"

	"github.com/myxce/xce/wire"
)

// Forecast is when a waiting job is expected to start. A time that is not known is left out, and Unknown says why.
type Forecast struct {
	Earliest time.Time `json:"earliest,omitzero"`
	Likely   time.Time `json:"likely,omitzero"`
	Latest   time.Time `json:"latest,omitzero"`
	Unknown  string    `json:"unknown,omitzero"`
	Made     time.Time `json:"made,omitzero"`
}

// NewForecast returns the view of f, or nil for nil.
func NewForecast(f *wire.Forecast) *Forecast {
	if f == nil {
		return nil
	}
	return &Forecast{Earliest: f.Earliest, Likely: f.Likely, Latest: f.Latest, Unknown: f.Unknown, Made: f.Made}
}
