// Results as people read them: aligned tables and trees. A table's free text
// is its last column, so that wide characters cannot upset the others.

package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

type ledgerPage struct {
	out   strings.Builder
	table [][]string // rows that wait to be aligned
	now   ledgerTime
}

func printLedgerResult(p *proc, result ledgerResult) error {
	page := &ledgerPage{now: ledgerTime(time.Now().UnixMilli())}
	result.print(page)
	page.write("")
	_, err := fmt.Fprint(p.stdout, page.out.String())
	return err
}

// write ends the table, if there is one.
func (p *ledgerPage) write(text string) {
	p.out.WriteString(columns(p.table) + text)
	p.table = nil
}

func ledgerCell(cell any) string { return strings.ReplaceAll(plain(fmt.Sprint(cell)), "\n", " ") }

// row adds a line whose cells align with those above and below it.
func (p *ledgerPage) row(cells ...any) { p.table = append(p.table, mapped(cells, ledgerCell)) }

func (p *ledgerPage) line(format string, args ...any) {
	p.write(ledgerCell(fmt.Sprintf(format, args...)) + "\n")
}

// heads starts a table of n rows, or says that there are none.
func (p *ledgerPage) heads(n int, noun, names string) {
	if n == 0 {
		p.line("no %s", noun)
		return
	}
	p.table = append(p.table, strings.Fields(names))
}

// field leaves out what is empty.
func (p *ledgerPage) field(name string, value any) {
	if fmt.Sprint(value) != "" {
		p.row("  "+name, head(fmt.Sprint(value), 1000))
	}
}

func (p *ledgerPage) prose(name, text string) {
	if text = strings.TrimSpace(plain(text)); text != "" {
		p.write("\n" + name + ":\n  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n")
	}
}

func (p *ledgerPage) when(t ledgerTime) string {
	switch {
	case t == 0:
		return ""
	case t > p.now:
		return "in " + roughSeconds(p.now.secondsUntil(t))
	}
	return roughSeconds(int(p.now-t)/1000) + " ago"
}

func roughSeconds(n int) string {
	switch {
	case n < 120:
		return fmt.Sprintf("%ds", n)
	case n < 2*3600:
		return fmt.Sprintf("%dm", (n+30)/60)
	case n < 48*3600:
		return fmt.Sprintf("%dh", (n+1800)/3600)
	}
	return fmt.Sprintf("%dd", n/86400)
}

func briefly(text string) string { return oneLine(plain(head(text, 1000)), 100) }

func (h *ledgerHelp) print(p *ledgerPage) {
	for _, c := range h.Commands {
		p.row(c.Command, c.Description)
	}
	p.line("")
	for _, flag := range h.flags {
		p.row("  "+flag.flagForm(), flag.help)
	}
}

func (r *initResult) print(p *ledgerPage) {
	if r.Initialized {
		p.line("made a ledger in %s", r.Database)
		p.line(`next: solo task create --title "..."`)
	}
	if r.Skill != nil {
		p.line("wrote %s; %s", r.Skill.Path, r.Skill.Hint)
	}
}

func (h *ledgerHealth) print(p *ledgerPage) {
	p.row("journal", fmt.Sprintf("%s (%s): %s", h.Database.Path, byteSize(h.Database.Size), h.Database.Integrity))
	p.row("machine", h.Machine)
	p.row("tasks", commaList(mapped(taskStatuses(), func(s taskStatus) string { return fmt.Sprint(h.Tasks[s], " ", s) })))
	p.row("sessions", fmt.Sprintf("%d open, of at most %d", h.Sessions, h.Worktrees.Max))
	p.row("handoffs", fmt.Sprintf("%d pending", h.Handoffs))
	p.row("worktrees", fmt.Sprintf("%d active, %d to clean up, %d MiB", h.Worktrees.Active, h.Worktrees.Pending, h.Worktrees.MiB))
	for _, issue := range h.Issues {
		p.row("issue", issue)
	}
}

func (t taskView) printFields(p *ledgerPage) {
	p.line("%v  %s", t.ID, t.Title)
	p.field("status", fmt.Sprintf("%s (version %d, %s)", t.Status, t.Version, p.when(t.Updated)))
	p.field("kind", t.Type+", "+t.Priority+" priority")
	if t.Parent != 0 {
		p.field("part of", t.Parent)
	}
	p.field("waits for", commaList(t.BlockedBy))
	p.field("labels", commaList(t.Labels))
	p.field("files", someOf(t.Files))
	p.field("landed as", head(t.Landed, 12))
}

func (r taskResult) print(p *ledgerPage) { r.Task.printFields(p) }

func (t taskView) printAll(p *ledgerPage, r *reservationView, deps []taskDepView, sessions int) {
	t.printFields(p)
	if r != nil {
		p.field("held by", fmt.Sprintf("%s, for %s; expires %s", r.Worker, roughSeconds(int(p.now-r.Started)/1000), p.when(r.Expires)))
	}
	if sessions > 0 {
		p.field("sessions", sessions)
	}
	for _, dep := range deps {
		p.field("depends on", fmt.Sprintf("%v (%s) %s", dep.ID, dep.Status, briefly(dep.Title)))
	}
	p.prose("Description", t.Description)
	p.prose("Acceptance criteria", t.Acceptance)
	p.prose("Definition of done", t.Done)
}

func (r taskShowResult) print(p *ledgerPage) { r.Task.printAll(p, r.Reservation, r.Deps, r.Sessions) }

func (b *taskBundle) print(p *ledgerPage) {
	b.Task.printAll(p, b.Reservation, b.Deps, b.PriorSessions)
	if b.Worktree != nil {
		p.line("")
		b.Worktree.print(p)
	}
	if b.Handoff != nil {
		p.line("")
		handoffShowResult{*b.Handoff}.print(p)
	}
	if len(b.Sessions) > 0 {
		p.line("")
		sessionListResult{b.Sessions}.print(p)
	}
	for _, hit := range b.Duplicates {
		p.line("similar: %v (%s) %s", hit.ID, hit.Status, briefly(hit.Title))
	}
	for _, w := range b.Warnings {
		p.line("warning: %s", w.Message)
	}
}

func (r taskListResult) print(p *ledgerPage) {
	p.heads(len(r.Tasks), "tasks", "ID STATUS PRIORITY TYPE WORKER WAITS TITLE")
	for _, t := range r.Tasks {
		worker := string(t.Worker)
		if t.HandoffTo != "" {
			worker = "for " + string(t.HandoffTo)
		}
		p.row(t.ID, t.Status, t.Priority, t.Type, worker, oneLine(commaList(t.BlockedBy), 24), briefly(t.Title))
	}
	if end := r.Offset + len(r.Tasks); end < r.Total {
		p.line("%d more; add --offset %d", r.Total-end, end)
	}
}

// A taskGraph is drawn as a tree, in which a task that comes again is not opened again.
type taskGraph map[taskID]*taskGraphNode

type taskGraphNode struct {
	taskRefView
	below []taskID
}

func (g taskGraph) draw(p *ledgerPage, id taskID, lead, indent string) {
	node := g[id]
	below := node.below
	node.below = nil
	p.row(lead+id.String(), node.Status, briefly(node.Title))
	indent = tail(indent, 200) // a chain of thousands must not cost their square
	for i, child := range below {
		if i < len(below)-1 {
			g.draw(p, child, indent+"├─ ", indent+"│  ")
		} else {
			g.draw(p, child, indent+"└─ ", indent+"   ")
		}
	}
}

func (r taskDepsResult) print(p *ledgerPage) { r.graph.draw(p, r.Task, "", "") }

func (r taskTreeResult) print(p *ledgerPage) {
	g := taskGraph{}
	for _, n := range r.Nodes {
		if g[n.ID] = (&taskGraphNode{taskRefView{Title: n.Title, statusView: n.statusView}, nil}); n.Depth > 0 {
			g[n.Parent].below = append(g[n.Parent].below, n.ID)
		}
	}
	g.draw(p, r.Task, "", "")
}

func (r taskRecoverResult) print(p *ledgerPage) {
	p.line("%v was %s and is %s; its worktree is %s", r.Task, r.From, r.To, r.Worktree)
}

func (r recoverResult) print(p *ledgerPage) {
	p.line("took back %d of %s", r.Recovered, count(r.Scanned, "open session"))
	for _, record := range r.Records {
		p.row("  "+record.Task.String(), record.Session, record.Reason)
	}
}

func (r taskSearchResult) print(p *ledgerPage) {
	p.heads(len(r.Results), "tasks match", "ID STATUS PRIORITY TITLE")
	for _, hit := range r.Results {
		if p.row(hit.ID, hit.Status, hit.Priority, briefly(hit.Title)); hit.Snippet != oneLine(hit.Title, 160) {
			p.row("", "", "", "  "+briefly(hit.Snippet))
		}
	}
}

func (e taskEventView) changes() (changes []string) {
	for _, key := range slices.Sorted(maps.Keys(e.New)) {
		value := strings.Trim(string(toJSON(e.New[key])), `"`)
		if old, ok := e.Old[key]; ok {
			value = cmp.Or(strings.Trim(string(toJSON(old)), `"`), `""`) + " → " + value
		}
		changes = append(changes, key+": "+value)
	}
	return changes
}

func (r auditListResult) print(p *ledgerPage) {
	p.heads(len(r.Events), "events", "N WHEN TASK EVENT BY CHANGE")
	for _, e := range r.Events {
		p.row(e.ID, p.when(e.Created), e.Task, e.Type, e.ActorID, briefly(commaList(e.changes())))
	}
}

func (r auditShowResult) print(p *ledgerPage) {
	e := r.Event
	p.line("%d  %s on %v, by %s (%s) at %v", e.ID, e.Type, e.Task, e.ActorID, e.ActorType, e.Created)
	for _, change := range e.changes() {
		p.line("  %s", change)
	}
}

func (r sessionStartResult) print(p *ledgerPage) {
	p.line("%v  %s", r.Task, briefly(r.Context.Task.Title))
	p.field("session", r.Session+", expires "+p.when(r.Expires))
	p.field("worktree", r.AbsPath)
	p.field("branch", r.Branch)
	p.field("token", r.Token)
	if r.Resumed {
		p.field("resumed", fmt.Sprintf(`"solo task context %v" shows what was done before`, r.Task))
	}
	p.field("to finish", r.Context.Directives.Completion)
}

func (r sessionEndResult) print(p *ledgerPage) {
	p.line("%s ended (%s); %v is %s", r.Session, r.Result, r.Task, r.Status)
}

func (r sessionListResult) print(p *ledgerPage) {
	p.heads(len(r.Sessions), "sessions", "ID TASK WORKER STARTED TOOK RESULT NOTES")
	for _, s := range r.Sessions {
		p.row(s.ID, s.Task, s.Worker, p.when(s.Started), roughSeconds(s.Started.secondsUntil(cmp.Or(s.Ended, p.now))), cmp.Or(s.Result, "open"), briefly(s.Notes))
		if s.SessionDetailView == nil {
			continue
		}
		for _, c := range s.Commits {
			p.row("", "", "", "", "", "", head(c.SHA, 8)+" "+briefly(c.Message))
		}
		if len(s.Files) > 0 {
			p.row("", "", "", "", "", "", "files: "+someOf(s.Files))
		}
	}
}

func (r renewResult) print(p *ledgerPage) {
	p.line("%v now expires %s", r.Reservation.Task, p.when(r.Reservation.Expires))
}

func (r handoffCreateResult) print(p *ledgerPage) {
	p.line("%s: %v is %s for %s", r.Handoff, r.Task, r.Status, cmp.Or(r.To, "anyone"))
}

func (r handoffListResult) print(p *ledgerPage) {
	p.heads(len(r.Handoffs), "handoffs", "ID TASK FROM TO STATUS WHEN SUMMARY")
	for _, h := range r.Handoffs {
		p.row(h.ID, h.Task, h.From, cmp.Or(h.To, "anyone"), h.Status, p.when(h.Created), briefly(h.Summary))
	}
}

func (r handoffShowResult) print(p *ledgerPage) {
	h := r.Handoff
	p.line("%s  %v, from %s to %s", h.ID, h.Task, h.From, cmp.Or(h.To, "anyone"))
	p.field("status", h.Status+" (made "+p.when(h.Created)+")")
	p.field("worktree", h.GitStatus)
	p.field("files", someOf(h.Files))
	for _, c := range h.Commits {
		p.field("commit", head(c.SHA, 8)+" "+briefly(c.Message))
	}
	p.prose("Summary", h.Summary)
	p.prose("Remaining work", h.Remaining)
	p.prose("Recommendations", h.Advice)
}

func (r worktreeListResult) print(p *ledgerPage) {
	p.heads(len(r.Worktrees), "worktrees", "TASK STATUS MIB BASE BRANCH PATH")
	for _, w := range r.Worktrees {
		p.row(w.Task, w.Status, w.MiB, w.Base, w.Branch, w.Path)
	}
}

func (w worktreeView) print(p *ledgerPage) {
	p.line("%s", w.AbsPath)
	p.field("branch", w.Branch+", from "+w.Base)
	p.field("status", fmt.Sprintf("%s, %s, %d MiB", w.Status, w.GitStatus, w.MiB))
	p.field("uncommitted", someOf(w.Uncommitted))
}

func (r worktreeInspectResult) print(p *ledgerPage) {
	r.worktreeView.print(p)
	p.field("commits", fmt.Sprintf("%d ahead, %d behind", r.Ahead, r.Behind))
}

func (r worktreeCleanupResult) print(p *ledgerPage) {
	p.heads(len(r.Cleaned)+len(r.Skipped), "worktrees", "TASK WORKTREE NOTE")
	for _, w := range r.Cleaned {
		note := "branch kept: the base lacks its commits"
		if w.BranchDeleted {
			note = "branch deleted"
		}
		if w.Rescue != "" {
			note += "; uncommitted files are in " + string(w.Rescue)
		}
		p.row(w.Task, "removed", note)
	}
	for _, w := range r.Skipped {
		p.row(w.Task, "kept", strings.TrimSuffix(w.Reason+": "+someOf(w.Uncommitted), ": "))
	}
}

func (r *landResult) print(p *ledgerPage) {
	if r.Already {
		p.line("%s has %v already", r.Base, r.Task)
	} else {
		p.line("landed %v; %s is now at %s", r.Task, r.Base, head(r.Commit, 12))
	}
}
