//go:build cgo

package timerslack

/*
#include <sys/prctl.h>

// With cgo, Go cannot make a system call on every thread. This runs while there is one, and the rest inherit.
__attribute__((constructor)) static void set_timer_slack(void) { prctl(PR_SET_TIMERSLACK, 500000UL); }
*/
import "C"
