package cli

import (
	"encoding/json"
	"net/url"
	"os"
	"slices"

	"github.com/cellward/cellward/did/atomicfile"
	cellwardv1 "github.com/cellward/cellward/proto/cellward/v1"
)

const (
	devicesFile  = "devices.json"
	savedDevices = 256
)

// A savedDevice is the device key that a login was given, for that person's next one.
// Like a saved seat, it is offered only to the doors that it was saved with.
type savedDevice struct {
	Person string   `json:"person"`
	URLs   []string `json:"urls"`
	Key    string   `json:"key"`
}

// loadDevices returns none if they cannot be read, since a login works without a key.
func loadDevices() (devices []savedDevice) {
	path, err := configPath(devicesFile)
	if err != nil {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &devices) != nil {
		return nil
	}
	return devices
}

// deviceKey returns the key of a person's last login at these doors, or "".
func deviceKey(at SavedCell, person string) string {
	for _, d := range loadDevices() {
		if d.Person == person && (SavedCell{URLs: d.URLs}).hasAll(at.URLs) {
			return d.Key
		}
	}
	return ""
}

// keepDeviceKey saves a login's key for the doors that it used, and those of the cell's nodes.
func keepDeviceKey(at SavedCell, nodes []*cellwardv1.Node, seat *cellwardv1.IssuedSeat) error {
	if seat.DeviceKey == "" {
		return nil
	}
	path, err := configPath(devicesFile)
	if err != nil {
		return err
	}
	scheme := "http://"
	if used, err := url.Parse(at.URLs[0]); err == nil && used.Scheme == "https" {
		scheme = "https://"
	}
	kept := savedDevice{Person: seat.Person, URLs: slices.Clone(at.URLs), Key: seat.DeviceKey}
	for _, n := range nodes {
		kept.URLs = append(kept.URLs, scheme+n.Http)
	}
	others := slices.DeleteFunc(loadDevices(), func(d savedDevice) bool {
		return d.Person == kept.Person && (SavedCell{URLs: kept.URLs}).hasAll(d.URLs)
	})
	all := append([]savedDevice{kept}, others...)
	text, err := json.MarshalIndent(all[:min(len(all), savedDevices)], "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WritePrivate(path, append(text, '\n'))
}
