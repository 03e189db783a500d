package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/test/browsertest"
	"github.com/myxce/xce/internal/textui"
)

// reader looks at a report in a browser.
type reader struct {
	*testing.T
	*rod.Page
}

func openReport(t *testing.T, browser *browsertest.Browser, name string) reader {
	path, err := filepath.Abs(name)
	if err != nil {
		t.Fatal(err)
	}
	return reader{t, browser.Open("file://" + path)}
}

func (r reader) list(script string, args ...any) (texts []string) {
	for _, text := range r.MustEval(script, args...).Arr() {
		texts = append(texts, text.Str())
	}
	return texts
}

func (r reader) texts(selector string) []string {
	return r.list(`s => [...document.querySelectorAll(s)].map(e => e.textContent)`, selector)
}

func (r reader) expect(selector string, want ...string) {
	r.Helper()
	if diff := cmp.Diff(want, r.texts(selector)); diff != "" {
		r.Errorf("%s (-want +got):\n%s", selector, diff)
	}
}

// await waits for the effect of some input.
func (r reader) await(selector, pattern string) {
	r.Helper()
	const shown = `(s, p) => [...document.querySelectorAll(s)].some(e => e.checkVisibility() && new RegExp(p).test(e.textContent))`
	if err := r.Timeout(time.Minute).Wait(rod.Eval(shown, selector, pattern)); err != nil {
		r.Fatalf("%s is %q, want %q", selector, r.texts(selector), pattern)
	}
}

func (r reader) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// spot returns a point of the window, at a share of an element's width.
func (r reader) spot(selector string, share float64) (x, y float64) {
	point := r.MustEval(`(s, share) => {
		const e = document.querySelector(s);
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		return [box.left + share * box.width, box.top + box.height / 2];
	}`, selector, share).Arr()
	return point[0].Num(), point[1].Num()
}

// parkMouse moves it to the margin. A chart that scrolls out from under it would lose its readout, a frame or so later.
func (r reader) parkMouse() { r.Mouse.MustMoveTo(1, 1) }

// checkAccess also looks for labels that overlap, and for cells that are out of view on a phone.
func (r reader) checkAccess() {
	r.Helper()
	browsertest.CheckAccess(r.T, r.Page)
	for _, width := range []int{browsertest.Phone, browsertest.Desktop} {
		browsertest.Resize(r.Page, width)
		faults := r.list(`() => {
			const all = (s, root = document) => [...root.querySelectorAll(s)].filter(e => e.checkVisibility());
			const box = e => e.getBoundingClientRect();
			const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
			const crowded = [...all(".times").map(e => all("span", e)), ...all("figure").map(e => all("h3, .summary, .legend, .unit", e))]
				.flatMap(group => group.filter(a => group.some(b => a !== b && overlap(box(a), box(b)))));
			const outside = all("td, .times span").filter(e => box(e).right > box(e.closest(".panel")).right);
			return [...crowded, ...outside].map(e => e.textContent);
		}`)
		if len(faults) > 0 {
			r.Errorf("at %d px these overlap or are out of view: %q", width, faults)
		}
	}
}

func showSeconds(seconds float64) string {
	return textui.Duration(time.Duration(seconds * float64(time.Second)).Round(time.Millisecond))
}

// expectFigures holds one side of the page to --json.
func (r reader) expectFigures(side int, want reportFigures) {
	r.Helper()
	panel := fmt.Sprintf(".panels > :nth-child(%d) ", side)
	labels, values := r.texts("#figures "+panel+"dt"), r.texts("#figures "+panel+"dt + dd")
	all := want.AllJobs
	for label, value := range map[string]string{
		"Jobs run": fmt.Sprint(all.Ran), "Mean wait": showSeconds(all.MeanWait), "p95 wait": showSeconds(all.P95Wait),
		"Longest wait": showSeconds(all.MaxWait), "Utilisation": fmt.Sprintf("%.1f%%", 100*want.Utilisation),
	} {
		if got := values[slices.Index(labels, label)]; got != value {
			r.Errorf("%s is %s, and %s in JSON", label, got, value)
		}
	}
	var names, shares []string
	for _, cause := range want.Report.Causes {
		names, shares = append(names, cause.Name), append(shares, fmt.Sprintf("%s · %.0f%%", showSeconds(cause.Waited), 100*cause.Share))
	}
	r.expect("#causes "+panel+".label", names...)
	r.expect("#causes "+panel+".value", shares...)
	r.await("#depth "+panel+".summary", fmt.Sprintf("peak %d at", want.Report.Peak))
}

func TestThePageOfARecording(t *testing.T) {
	browser := browsertest.Launch(t)
	inFolder(t, nil)
	recording := recordBusyHour(t)
	invoke(t, "", "replay", "--report", "replay.html", recording)
	r := openReport(t, browser, "replay.html")
	browsertest.Screenshot(t, r.Page, "report-replay")
	r.expect("#figures dd", "5", "5m48s", "0s", "19m00s", "19m00s", "54.2%")
	r.expect("#causes .label", "slots", "resource(vcs)", "preempted", "unrecorded")
	r.expect("#causes .value", "17m00s · 50%", "10m00s · 29%", "5m00s · 15%", "2m00s · 6%")
	r.expect("#causes .bars > :nth-child(2) .gloss", "in use outside the cluster")
	r.expect("[data-heading=CAUSE]", "slots 89%, unrecorded 11%", "resource(vcs) 100%")
	r.expect(`[aria-label="Jobs that waited longest"] tr:nth-child(2) [data-heading=USER]`, markup)
	r.expect("#pool-1 .legend span", "reserved by jobs", "outside the cluster", "peak", "size")
	r.expect("#pool-2 .values span", "0 TB", "1 TB", "2 TB")
	r.await(".notes", "of the slots that were open, jobs ran in 59.1%")
	r.expect("img, link, iframe, [src], [href], script:not([type])")
	r.checkAccess()

	simulated := decodeRun[reportFigures](t, "run", "--report", "run.html", recording)
	r = openReport(t, browser, "run.html")
	r.expectFigures(1, simulated)
	r.await("#figures dd", "^54.2%$") // as in the replay
}

func TestThePageOfAComparison(t *testing.T) {
	browser, whatIf := browsertest.Launch(t), example(t, "whatif")
	inFolder(t, nil)
	folder := strings.Repeat("a-long-name-", 12)
	for _, name := range []string{"today", "proposed"} {
		content := readText(t, filepath.Join(whatIf, name+".yaml"))
		if err := errors.Join(os.Mkdir(folder+name, 0o777), os.WriteFile(folder+name+"/xce.yaml", []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	a, b := folder+"proposed/xce.yaml", folder+"today/xce.yaml"
	want := decodeRun[struct{ A, B reportFigures }](t,
		"compare", "--hosts", "4", "--config", a, "--config", b, "--report", "r.html", filepath.Join(whatIf, "three-days.swf"))
	r := openReport(t, browser, "r.html")
	browsertest.Screenshot(t, r.Page, "report-compare")
	r.expectFigures(1, want.A)
	r.expectFigures(2, want.B)
	r.expect("#verdict dt", "What changed", "Result", "Who loses", "Never ran", "Waited for", "Longest wait")
	r.await("#verdict", "policy from easy to fcfs; hosts from 5 to 4; slots from 40 to 32; limit user4 removed")
	longest := want.B.Report.Longest[0]
	r.await("#verdict", fmt.Sprintf("B: %s, by job %d of user %s. Cause: slots", showSeconds(longest.Wait), longest.Job, longest.User))
	r.expect("#slots h3", "A: "+a, "B: "+b)
	r.expect("#depth figure:first-child .legend span", "1", "2", "peak")
	r.expect(`[aria-label="Waits by queue"] td:first-child`, "1", "2")
	r.expect("#time .unit", "jobs", "jobs", "jobs", "jobs", "slots", "slots")
	r.checkAccess()

	// Without the script, and on paper, where browsers leave backgrounds out.
	r.must(os.WriteFile("plain.html", []byte(strings.Replace(readText(t, "r.html"), `type="module"`, `type="text/plain"`, 1)), 0o666))
	r = openReport(t, browser, "plain.html")
	r.must(proto.EmulationSetEmulatedMedia{Media: "print"}.Call(r))
	r.expect("#depth figure:last-child rect:nth-child(20) title", "2026-03-02 16:30 to 2026-03-02 17:00\npeak: 33 jobs\n1, mean: 27.2\n2, mean: 5.01")
	undrawn := r.list(`() => ["#causes .track i", "#waits .track i", ".legend i", "#depth .area", "#hosts path"].filter(s => {
		const e = document.querySelector(s), style = getComputedStyle(e);
		return !e.getBoundingClientRect().width || !(e instanceof SVGElement) && parseFloat(style.borderTopWidth) < 5;
	})`)
	if len(undrawn) > 0 || r.MustEval(`() => document.querySelector("#zoom").checkVisibility()`).Bool() {
		t.Errorf("%q would not print, or buttons that do nothing would", undrawn)
	}
}

func TestChartsByMouseKeyboardAndTouch(t *testing.T) {
	browser := browsertest.Launch(t)
	// In the middle of 100 quiet days, 500 jobs wait for a few minutes.
	const day = 86400
	jobs := []swfJob{{0, day, day, 1, 1}}
	jobs = append(append(jobs, slices.Repeat([]swfJob{{50*day + 3600, 1, 1, 1, 2}}, 501)...), swfJob{99 * day, day, day, 1, 1})
	inFolder(t, map[string]string{"t.swf": "; UnixStartTime: 1122854400\n; TimeZone: 0\n" + swfOf(1, jobs...)})
	invoke(t, "", "run", "--report", "r.html", "t.swf")
	r := openReport(t, browser, "r.html")
	r.expect("#depth .summary", "Mean 0.01, peak 500 at 2005-09-20 01:00")
	const drawing = `() => [...document.querySelectorAll("#time path, #time .times span, #time .values span")].map(
		e => e.getAttribute("d") ?? e.textContent + e.style.left + e.style.top)`
	asWritten := r.list(drawing)

	r.Mouse.MustMoveTo(r.spot("#depth .canvas", 0.502))
	r.await("#depth .readout", "^2005-09-20 00:00 to 2005-09-20 12:00\npeak: 500 jobs\n1, mean: 2.9$")
	r.Mouse.MustMoveTo(r.spot("#depth .canvas", 0.45)).MustDown("left").MustMoveTo(r.spot("#depth .canvas", 0.55)).MustUp("left")
	r.await("#depth .summary", "^In view: mean 0.1., peak 500$")
	r.await("#slots .times", "Sep")
	flags := regexp.MustCompile(`--since "(2005-09-1.*)" --until "(2005-09-2.*)"`).FindStringSubmatch(r.texts("#zoom output")[0])
	if flags == nil || decodeRun[reportFigures](t, "run", "--since", flags[1], "--until", flags[2], "t.swf").AllJobs.Jobs != 501 {
		t.Errorf("%q does not lead to the figures of the view", r.texts("#zoom output"))
	}
	r.MustElement("button[name=all]").MustClick()
	r.await("#zoom output", "whole period")
	if diff := cmp.Diff(asWritten, r.list(drawing)); diff != "" {
		t.Errorf("the script draws otherwise than the page was written (-written +drawn):\n%s", diff)
	}

	r.parkMouse()
	r.Keyboard.MustType(input.Tab, input.End, input.ArrowLeft)
	r.await("#depth .readout", "^2005-11-08 00:00 to 2005-11-08 12:00")
	r.Keyboard.MustType(input.Equal)
	r.await("#depth .readout", "^2005-11-08 06:00 to 2005-11-08 12:00")
	r.Keyboard.MustType(input.Tab, input.Tab, input.End)
	r.await("#hosts .readout", "host: 1 slot, 2% used in all\nhere: 80 to 100% held")
	r.checkAccess()

	browsertest.Resize(r.Page, browsertest.Phone)
	r.MustElement("button[name=all]").MustClick()
	r.parkMouse()
	r.must(proto.EmulationSetTouchEmulationEnabled{Enabled: true}.Call(r))
	r.Touch.MustTap(r.spot("#slots .canvas", 0.25))
	r.await("#slots .readout", "^2005-08-2. .*\npeak: 0 slots\nopen: 1$")
}

func TestThePageOfAdvice(t *testing.T) {
	browser, incident := browsertest.Launch(t), example(t, "incident/recording")
	inFolder(t, nil)
	want := decodeRun[struct{ Advice []struct{ Summary string } }](t, "advise", "--report", "r.html", incident)
	r := openReport(t, browser, "r.html")
	browsertest.Screenshot(t, r.Page, "report-advice")
	r.expect("#verdict dl > :first-child p:first-child", "Best: "+want.Advice[0].Summary+". That saves it all, and is B on this page.")
	r.expect("[data-heading=REMEDY]", want.Advice[0].Summary, want.Advice[1].Summary)
	r.await("#listings pre", "amount: 4")
	r.checkAccess()
}
