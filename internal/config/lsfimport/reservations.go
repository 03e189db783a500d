package lsfimport

import (
	"fmt"
	"strings"

	"github.com/myxce/xce/internal/config"
)

// reservationPolicies reads who may make advance reservations.
func (im *importer) reservationPolicies() {
	for i, r := range im.section("lsb.resources/resourcereservation") {
		path := fmt.Sprintf("reservation_policies/%d", i)
		im.from(r.take("NAME"), "%s", path)
		policy := config.ReservationPolicyEntry{
			Users:  im.users(im.from(r.take("USERS"), "%s/users", path)),
			Hosts:  listOrAll(im.hostList(im.from(r.take("HOSTS"), "%s/hosts", path))),
			Window: strings.Join(im.from(r.take("TIME_WINDOW"), "%s/window", path).words(), " "),
		}
		if len(policy.Users) == 0 {
			policy.Users = []string{"all"}
		}
		im.doc.ReservationPolicies = append(im.doc.ReservationPolicies, policy)
	}
}
