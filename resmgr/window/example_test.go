package window_test

import (
	"fmt"
	"log"
	"time"

	"github.com/myxce/xce/resmgr/window"
)

func Example() {
	nightsAndWeekends, err := window.Parse("20:00-8:30 5:19:00-1:8:30")
	if err != nil {
		log.Fatal(err)
	}
	saturday := time.Date(2026, time.March, 7, 12, 0, 0, 0, time.UTC)
	closes, _ := nightsAndWeekends.Next(saturday)
	fmt.Println(nightsAndWeekends.Open(saturday), "until", closes.Format("Monday 15:04"))
	// Output: true until Monday 08:30
}
