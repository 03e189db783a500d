package sched

import (
	"time"

	"github.com/myxce/xce/resmgr/window"
)

// watchedWindow is a window that hosts or queues use, with its state at the core's time. Nil is always open.
type watchedWindow struct {
	window window.Window
	closed bool
	users  int
}

func (w *watchedWindow) isOpen() bool { return w == nil || !w.closed }

func (w *watchedWindow) release() {
	if w != nil {
		w.users--
	}
}

func (c *Core) localTime() time.Time { return time.Unix(0, c.now).In(time.FixedZone("", c.zone)) }

func (c *Core) watchWindow(text string) *watchedWindow {
	if text == "" {
		return nil
	}
	w := c.windows[text]
	if w == nil {
		parsed, err := window.Parse(text)
		if err != nil {
			c.warn("ignored the window %q: %v", text, err)
			return nil
		}
		w = &watchedWindow{window: parsed, closed: !parsed.Open(c.localTime())}
		c.windows[text] = w
	}
	w.users++
	return w
}

// advance makes the changes that the passing of time brings.
func (c *Core) advance(now int64, zone int) {
	if len(c.bookings) > 0 && (now >= c.rebookAt || zone != c.zone) {
		c.needsRebook, c.changed = true, true
	}
	c.now, c.zone = now, zone
	if len(c.backoffs) > 0 {
		c.endBackoffs()
	}
	if len(c.windows) > 0 {
		c.advanceWindows()
	}
	for j, ok := c.begins.Min(); ok && j.begin <= now; j, ok = c.begins.Min() {
		c.begins.Delete(j)
		c.refresh(j)
	}
	if c.delayed != nil {
		c.endDelays()
	}
	for t, ok := c.decaying.Min(); ok && t.nextDecay <= now; t, ok = c.decaying.Min() {
		c.detach(t)
		c.attach(t)
		c.changed = true
	}
}

func (c *Core) advanceWindows() {
	local, flipped := c.localTime(), false
	for text, w := range c.windows {
		if w.users == 0 {
			delete(c.windows, text)
		} else if w.closed == w.window.Open(local) {
			w.closed, flipped = !w.closed, true
		}
	}
	if !flipped {
		return
	}
	c.changed, c.review = true, true
	for _, h := range c.hosts {
		if h.window != nil {
			c.reassess(h)
		}
	}
}

// nextWake returns the next time at which advance would change something, or 0.
func (c *Core) nextWake() int64 {
	wake := int64(never)
	if j, ok := c.begins.Min(); ok {
		wake = j.begin
	}
	if t, ok := c.decaying.Min(); ok {
		wake = min(wake, t.nextDecay)
	}
	if c.delayed != nil {
		wake = min(wake, c.nextDelayEnd())
	}
	if len(c.bookings) > 0 {
		wake = min(wake, c.rebookAt)
	}
	if len(c.backoffs) > 0 {
		if b, ok := c.byUntil.Min(); ok {
			wake = min(wake, b.Until)
		}
	}
	if len(c.windows) > 0 && c.jobs.count > 0 {
		local := c.localTime()
		for _, w := range c.windows {
			if next, changes := w.window.Next(local); changes && w.users > 0 {
				wake = min(wake, next.UnixNano())
			}
		}
	}
	if wake == never {
		return 0
	}
	return wake
}

// later returns t+d, or never if that overflows.
func later(t int64, d time.Duration) int64 {
	if sum := t + int64(d); d <= 0 || sum > t {
		return sum
	}
	return never
}
