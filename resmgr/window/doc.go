// Package window reads weekly time windows, as used for dispatch and run windows.
//
// A window is a blank-separated list of periods START-END. A time is hour, hour:minute or
// day:hour:minute, and day 0 is Sunday. Both ends of a period name a day or neither does.
// The start is inside the period and the end is not. "20:00-8:30" wraps midnight,
// and "5:19:00-1:8:30" wraps the end of the week.
//
// Windows follow the wall clock: when clocks change, a period is an hour longer or shorter.
package window
