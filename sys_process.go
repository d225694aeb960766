// Whether a process that was seen earlier still runs. In doubt it does: taking
// a task from a live worker is worse than waiting for a reservation to expire.

package main

// A processID tells a process from a later one with the same pid.
type processID struct {
	PID   int    `json:"pid"`
	Birth string `json:"birth,omitempty"` // "" where the OS does not say
	Space string `json:"space,omitempty"` // a pid means nothing outside its container
}

func identifyProcess(pid int) processID {
	if pid == 0 {
		return processID{}
	}
	birth, _ := processBirth(pid)
	return processID{pid, birth, processSpace()}
}

func (id processID) dead() bool {
	if id.PID == 0 || id.Space != processSpace() {
		return false
	}
	birth, alive := processBirth(id.PID)
	return !alive || birth != "" && id.Birth != "" && birth != id.Birth
}
