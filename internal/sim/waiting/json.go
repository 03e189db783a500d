package waiting

import "encoding/json"

type causeJSON struct {
	Name       string          `json:"name"`
	Hindrances []hindranceJSON `json:"hindrances"`
	Suspended  bool            `json:"suspended"`
	Seconds    float64         `json:"waited_s"`
	Behind     float64         `json:"behind_s"`
	Share      float64         `json:"share"`
}

type hindranceJSON struct {
	Cause   string `json:"cause"`
	Subject string `json:"subject"`
	Held    bool   `json:"held,omitempty"`
	Outside bool   `json:"outside,omitempty"`
	Stale   bool   `json:"stale,omitempty"`
}

// MarshalJSON gives a list, never null, whose shares add up to 1.
func (s Split) MarshalJSON() ([]byte, error) {
	list, all := []causeJSON{}, s.Seconds()
	for _, c := range s {
		j := causeJSON{Name: c.Name, Suspended: c.suspended, Seconds: c.Seconds, Behind: c.Behind, Share: c.Seconds / all}
		for _, h := range c.hindrances {
			j.Hindrances = append(j.Hindrances, hindranceJSON{string(h.Reason.Cause), h.Reason.Subject, h.Held, h.Outside, h.Stale})
		}
		list = append(list, j)
	}
	return json.Marshal(list)
}
