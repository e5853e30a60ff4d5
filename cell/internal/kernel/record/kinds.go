package record

// A FactKind is a kind of fact, and what such a fact says.
type FactKind struct{ Name, Says string }

// FactKinds is every kind of fact that Append takes. The table in docs/reference.md is made from it.
var FactKinds = []FactKind{
	{"ask.asked", "An ask was filed, with the kind that was read and any that was chosen"},
	{"ask.working", "Work on it began"},
	{"ask.waiting", "It went back to waiting, and why"},
	{"ask.parked", "Its peer cannot be reached"},
	{"ask.resumed", "It is parked no longer"},
	{"ask.replied", "It ended with a reply"},
	{"ask.refused", "It was turned down"},
	{"ask.cancelled", "It was stopped"},
	{"ask.failed", "It ended in failure"},
	{"ask.amended", "News of the acts of an ask that has ended, with the hash of its reply as it now reads"},
	{"ask.erased", "A forgotten note's words were erased from it"},
	{"ask.thumbed", "Its reply got a thumb"},
	{"ask.graded", "Its reply got a grade, with what that cost"},

	{"hold.opened", "A hold: `act`, `class`, `digest`, `asked_by`, `initiators` and `policies`, with `words` and `arguments` attached"},
	{"hold.confirmed", "The same again, with `confirmed_by` and `code_by`"},
	{"hold.yes", "A Yes that was not the last"},
	{"hold.wrong-code", "A Yes came with a wrong code"},
	{"hold.announced", "A notifier was told of it"},
	{"hold.cancelled", "It was closed, and its act never runs"},
	{"hold.expired", "Its time ran out"},
	{"hold.unknown", "Its act may or may not have run"},
	{"hold.resolved", "A person said which"},
	{"hold.begun", "The one attempt at an act outside the cell began"},
	{"hold.finished", "That attempt ended, with its `result` attached"},

	{"hop.answer", "A model's answer, with its tokens and `nano_usd`"},
	{"hop.result", "A tool's result"},
	{"hop.repair", "The model was told that its answer did not fit `reply_schema`"},
	{"hop.step", "An outside body's step"},
	{"hop.dropped", "A model call that was paid for, and that failed, was stopped or was lost"},

	{"plan.started", "An objective's steps began"},

	{"body.joined", "A body was seated, with its template's hash"},
	{"body.changed", "It has another template"},
	{"body.promoted", "A version of it was made to stand, or was moved"},
	{"body.rested", "It takes no asks until it is restored"},
	{"body.decommissioned", "It was taken out of the crew"},
	{"body.refilled", "Its budget was added to"},
	{"body.leased", "An outside body got a lease"},

	{"mind.set", "A mind was added or changed"},
	{"mind.removed", "It was taken away"},
	{"mind.unhealthy", "It is failing"},
	{"mind.healthy", "It answers again"},
	{"mind.probed", "It was probed or checked, with what that cost"},
	{"mind.fell-back", "Another mind stands in for it"},

	{"server.registered", "An MCP server was added. Its entry is here, with its command or URL in clear."},
	{"server.changed", "It has another entry, which is here likewise"},
	{"server.restored", "It was brought back, with its entry likewise"},
	{"server.retired", "It was taken out of use"},
	{"server.logged-in", "A person logged the cell in to it, by OAuth"},
	{"server.healthy", "It answers"},
	{"server.unhealthy", "It does not"},

	{"tool.registered", "A server lists a new tool, with its version, digest and class"},
	{"tool.changed", "The tool is now another, with the same"},
	{"tool.retired", "The tool is out of use, with the same"},
	{"tool.restored", "The tool is back, with the same"},
	{"tool.called", "One try at a routine call outside the cell, with its `arguments` attached"},
	{"tool.returned", "That call gave its `result`, which is attached, as is the `receipt` of a peer's tool"},
	{"tool.forbidden", "Policies kept a call from being made, whose `arguments` are attached"},
	{"toolset.set", "A toolset was added or replaced, with its tools"},
	{"toolset.removed", "It was taken away"},
	{"policy.set", "A policy was added or replaced, with its entry"},
	{"policy.removed", "It was taken away"},
	{"notifier.set", "A notifier was added or replaced, with its entry"},
	{"notifier.removed", "It was taken away"},

	{"draft.put", "A draft's revision, and its template's hash"},
	{"draft.discarded", "A draft was taken off the bench"},

	{"experiment.started", "An experiment or a run of the harness began, with its versions"},
	{"experiment.trying", "A trial began, with its ask"},
	{"experiment.tried", "A trial's outcome"},
	{"experiment.judged", "The experiment ended with its verdicts"},
	{"experiment.stopped", "It was stopped"},
	{"experiment.failed", "It could not go on"},
	{"experiment.promoted", "Its candidate was seated"},
	{"experiment.superseded", "Its candidate can no longer be promoted"},

	{"world.started", "A world began, with its template's hash and its seats"},
	{"world.due", "Turns fell due"},
	{"world.played", "The hash of a batch of moves"},
	{"world.passed", "A turn passed, and why"},
	{"world.finished", "The world came to its end, with its last state's hash"},
	{"world.stopped", "It was stopped, with the same"},
	{"world.failed", "It could not go on, with the same"},

	{"note.kept", "A note was kept"},
	{"note.forgotten", "Its words were erased"},

	{"intention.stood", "An intention stands"},
	{"intention.rested", "It rests"},
	{"intention.fired", "It filed a run, with its slot and how many were skipped, or the marker that woke it"},
	{"intention.skipped", "It passed over a slot or a marker"},
	{"intention.done", "A timer's run has ended"},

	{"marker.set", "A marker was set"},
	{"marker.declared", "A new kind of marker"},
	{"marker.dropped", "An error kept a marker from waking anything"},

	{"watch.set", "A watch was added or changed"},
	{"watch.removed", "It was removed"},
	{"watch.red", "It went red"},
	{"watch.green", "Its last red cleared"},
	{"watch.unknown", "Its last red cleared, and it has no reading"},
	{"watch.eased", "One red cleared while others stay"},

	{"lever.pulled", "A remedy pulled a lever"},
	{"remedy.planned", "The planner picked a lever, with what that cost"},
	{"remedy.cured", "A remedy's outcome: the red cleared after a lever"},
	{"remedy.healed", "The red cleared by itself"},
	{"remedy.handed-over", "The red was handed to a person"},
	{"remedy.stopped", "The remedy was stopped"},

	{"level.opened", "A floor or a room was opened"},
	{"level.mode-set", "A level, or the universe, has another mode"},
	{"level.ruled", "It has another rule on who says Yes"},

	{"person.enrolled", "A person got an authenticator"},
	{"person.declared", "They were made a master"},
	{"person.left", "They left the cell"},
	{"person.revoked", "They were taken out of it"},
	{"person.reinstated", "Their suspension ended"},
	{"person.wrong-code", "A wrong code was given in their name"},
	{"person.device-key", "They got a device key"},

	{"seat.issued", "A seat or a token was given"},
	{"seat.linked", "A seat made a one-time link"},
	{"seat.revoked", "A seat or a token was ended"},

	{"peer.added", "An operator added a peer"},
	{"peer.changed", "An operator changed it"},
	{"peer.removed", "An operator removed it"},
	{"peer.accepted", "An operator trusts it as it now is"},
	{"peer.cut", "An operator closed the seam to it"},
	{"peer.healed", "An operator ended a cut"},
	{"peer.pinned", "The cell pinned its key"},
	{"peer.up", "Its link is up"},
	{"peer.down", "Its link is down"},
	{"peer.refused", "Its link is refused"},
	{"peer.unseen", "It has no link, and has never been met"},
	{"peer.rebuilt", "Its epoch rose"},
	{"peer.alarm", "Its record contradicts a checkpoint that it signed"},
	{"peer.tools", "It offers this cell other tools than it did"},
	{"peer.ask-barred", "One of its asks will never be taken up, and why"},
	{"seam.refused", "The cell refused a caller at the seam"},

	{"node.removal-asked", "A removal has its Yes, whether or not it was then refused"},
	{"node.lead-asked", "A handover was asked for, whether or not it was then refused"},
	{"node.joined", "A node votes. Raft changes membership outside any transaction, so this follows just after."},
	{"node.left", "A node is out of the cell. This too follows just after."},

	{"cell.founded", "The cell began"},
	{"cell.rebuilt", "It was restored or recovered"},
	{"manifest.refused", "A node's `--manifest` was not applied"},
	{"webhook.set", "The webhook was named or taken away"},
	{"weather.set", "The weather tool was set"},
	{"grading.set", "Grading was turned on or off"},
	{"allowances.set", "The allowances were changed"},
	{"allowance.spent", "A root has used up its allowance of asks"},
	{"backup.taken", "A backup, before any of it is sent, with the node that served it"},
	{"record.exported", "An export, before any of it is sent, with its format and selection"},
	{"record.checked", "The record was checked against its hashes"},
}

var listed = func() map[string]bool {
	names := make(map[string]bool, len(FactKinds))
	for _, kind := range FactKinds {
		names[kind.Name] = true
	}
	return names
}()
