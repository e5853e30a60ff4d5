package harness

import (
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/pquerna/otp/hotp"
)

// An Authenticator gives each code once.
type Authenticator struct {
	Secret string
	Spent  []int64
}

// NewAuthenticator returns the authenticator that an enrolment gave.
func NewAuthenticator(enrolment Answer) *Authenticator {
	return &Authenticator{Secret: Must(url.Parse(enrolment.Text("otpauth_uri"))).Query().Get("secret")}
}

func (a *Authenticator) at(step int64) string { return Must(hotp.GenerateCode(a.Secret, uint64(step))) }

// Code returns one that the cell will take. There are three to a step, but that
// of the step before is of no use just as the present one ends.
func (a *Authenticator) Code() string {
	for {
		now := time.Now().Unix()
		for step := (now+8)/30 - 1; step <= now/30+1; step++ {
			if !slices.Contains(a.Spent, step) {
				a.Spent = append(a.Spent, step)
				return a.at(step)
			}
		}
		time.Sleep(time.Until(time.Unix(now/30*30+30, 0)))
	}
}

// Wrong returns a code of no step near now.
func (a *Authenticator) Wrong() string {
	var near []string
	for step := range int64(7) {
		near = append(near, a.at(time.Now().Unix()/30-3+step))
	}
	for n := 0; ; n++ {
		if code := fmt.Sprintf("%06d", n); !slices.Contains(near, code) {
			return code
		}
	}
}
