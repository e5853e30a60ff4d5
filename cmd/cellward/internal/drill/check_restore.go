package drill

import "slices"

// reaches reports whether an ask was under way at some time between the backup and the loss of the cell.
func (r *Rollback) reaches(a *Ask) bool {
	return r != nil && a.Began < r.Abandoned && (a.Ended == 0 || a.Ended > r.BackupBegan)
}

// checkRolledBack holds such an ask to the manual's table of what becomes of asks. The restored cell has what it
// acknowledged before the backup and nothing that came after; its peer undoes nothing; and neither has anything twice.
func (v *Verdict) checkRolledBack(a *Ask, r *Rollback, origin, home *index) {
	fs := a.judgeAnswered()
	fromRestored, toRestored := a.From == r.Cell, a.To == r.Cell
	a.mayBeUnknown = toRestored && !fromRestored
	held := origin.take(a.text(), a, &fs)
	served := held
	if home != origin {
		served = home.take(a.text(), a, &fs)
	}

	kept := a.ID != "" && (!fromRestored || a.Acknowledged < r.BackupBegan)
	afterBackup := a.Began > r.BackupEnded
	switch {
	case kept && (held == nil || held.ID != a.ID):
		fs.add(lost, "cell %s acknowledged it as %s and does not have it", a.From, a.ID)
	case held == nil:
	case fromRestored && afterBackup:
		fs.add(wrong, "it was filed after the backup, and the restored cell has it")
	case !fromRestored && a.Ended != 0 && a.endedOtherwise(held):
		fs.add(doubled, "it ended as %s %q, and then as %s %q", a.Status, a.Reply, held.Status, held.Reply)
	case !toRestored && held.Status == replied && served == nil:
		fs.add(lost, "cell %s answered it and does not have it", a.To)
	case toRestored && served != nil && (held.outcomeUnknown() || afterBackup && a.Status == replied):
		fs.add(doubled, "cell %s took it after the backup, and again after the restore", a.To)
	}
	v.report(a.quoted(), fs)
}

// checkKeptFacts wants a restored cell's record to begin with the facts that it had before the backup.
func (v *Verdict) checkKeptFacts(r *Rollback, h Contents) {
	if r == nil || r.Cell != h.Cell {
		return
	}
	if len(h.Record) < len(r.Facts) || !slices.Equal(h.Record[:len(r.Facts)], r.Facts) {
		v.breach("the record of cell %s does not begin with the %d facts from before its backup", h.Cell, len(r.Facts))
	}
}
