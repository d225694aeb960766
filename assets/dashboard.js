// The ledger's text is other people's words. It enters the page only through
// el(), as text nodes; nothing here builds HTML from a string.
"use strict";

const statuses = ["draft", "ready", "active", "blocked", "failed", "completed", "cancelled"];
const key = new URLSearchParams(location.search).get("api_key");
const $ = id => document.getElementById(id);
const opened = new Map(); // columns that the reader has opened or closed
let board, now;

function el(spec, ...children) {
  const [name, ...classes] = spec.split(".");
  const node = document.createElement(name);
  if (classes.length) node.classList.add(...classes);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

function link(id, spec = "a.id", ...children) {
  return Object.assign(el(spec, children.length ? children : id), { href: "#" + id });
}

const tag = (tone, text) => el("span.tag." + tone, text);
const dim = (...text) => el("div.dim", text);
const row = (id, body, time) => el("div.row", id && link(id), el("div", body), time && ago(time));
const ago = time => Object.assign(el("time", span(now - Date.parse(time)) + " ago"), { title: new Date(time).toLocaleString() });
const orElse = (nodes, text) => nodes.length ? nodes : el("p.empty", text);
const cut = (text, n) => text.length > n ? text.slice(0, n) + "…" : text;

function span(ms) {
  const s = Math.max(0, Math.floor(ms / 1000));
  return s < 60 ? s + "s" : s < 7200 ? Math.floor(s / 60) + "m" : s < 172800 ? Math.floor(s / 3600) + "h" : Math.floor(s / 86400) + "d";
}

function bar(parts) {
  return el("div.bar", parts.filter(([, share]) => share > 0).map(([tone, share]) => {
    const part = el(tone ? "i." + tone : "span");
    part.style.flexGrow = share;
    return part;
  }));
}

// fill replaces a part of the page, keeping the reader's place in it.
function fill(id, ...children) {
  const old = $(id), next = el("div", ...children);
  const selection = getSelection();
  if (old.innerHTML === next.innerHTML || !selection.isCollapsed && old.contains(selection.anchorNode) && id !== "history") return;
  const scrolls = [...old.querySelectorAll(".cards")].map(list => list.scrollTop);
  const focused = old.contains(document.activeElement) && document.activeElement.hash;
  old.replaceChildren(...next.childNodes);
  old.querySelectorAll(".cards").forEach((list, i) => list.scrollTop = scrolls[i] || 0);
  [...old.querySelectorAll("a")].find(a => a.hash === focused)?.focus({ preventScroll: true });
}

function holder(t) {
  if (t.lapse) return tag("failed", t.worker + (t.lapse === "crash_detected" ? " has died" : " ran out of time"));
  return t.reservation && tag("active", t.worker + " · " + span(now - Date.parse(t.reservation.started_at)));
}

function card(t) {
  const waiting = t.blocked_by.length > 0 && t.status !== "completed" && t.status !== "cancelled";
  return link(t.id, waiting ? "a.card.waiting" : "a.card",
    el("div.tags", el("span.id", t.id), t.type !== "task" && tag("plain", t.type),
      t.priority !== "medium" && tag(t.priority === "low" ? "plain" : t.priority, t.priority)),
    el("div", t.title),
    el("div.tags", holder(t), t.status === "active" && !t.worker && tag("active", "in review"),
      t.handoff_to && tag("blocked", "for " + t.handoff_to), t.landed && tag("completed", "landed"),
      t.labels.slice(0, 5).map(label => tag("plain", cut(label, 40)))),
    t.dependencies.length > 0 && dim(cut(waiting ? "waits for " + t.blocked_by.join(", ") : "after " + t.dependencies.join(", "), 80)));
}

function column(status) {
  const filter = $("filter").value.trim().toLowerCase();
  const total = board.health.tasks[status], all = board.board.filter(t => t.status === status);
  if (!total && !["ready", "active", "completed"].includes(status)) return null;
  const shown = all.filter(t => [t.id, t.title, t.worker, t.type, t.priority, ...t.labels].join(" ").toLowerCase().includes(filter));
  const title = el("summary", status, el("span.dim", filter ? `${shown.length} of ${total}` : String(total)));
  const node = el("details." + status, title,
    el("div.cards", orElse(shown.map(card), "None"), total > all.length && dim(`${total - all.length} more are not shown`)));
  node.open = Boolean(filter) || (opened.get(status) ?? (innerWidth > 760 || !["draft", "completed", "cancelled"].includes(status)));
  title.onclick = () => opened.set(status, !node.open);
  return node;
}

function describe(e) {
  const to = e.new_value || {}, from = e.old_value || {};
  switch (e.event_type) {
    case "task.created": return ["created ", el("span.dim", cut(to.title, 120))];
    case "task.update": return "changed " + Object.keys(to).map(k => k === "status" ? `status from ${from[k]} to ${to[k]}` : k.replaceAll("_", " ")).join(", ");
    case "task.recovered": return `took it back (${to.reason.replaceAll("_", " ")})`;
    case "task.landed": return "landed it on " + to.base_ref;
    case "session.start": return to.handoff_id ? "took up the handoff" : "started";
    case "session.end": return "ended its session: " + to.result;
    case "handoff.created": return "handed it off to " + (to.to_worker || "anyone");
    case "reservation.renewed": return "renewed its reservation";
    case "worktree.cleaned": return "removed the worktree";
  }
  return e.event_type;
}

const happened = e => [el("b", e.actor_id), " ", describe(e)];

function handoff(h, most) {
  return [el("b", h.from_worker), " → ", el("b", h.to_worker || "anyone"), el("div.prose", cut(h.summary, most)),
    h.remaining_work && el("div.prose.dim", "Remaining: " + cut(h.remaining_work, most)),
    h.recommendations && el("div.prose.dim", "Advice: " + cut(h.recommendations, most))];
}

function draw() {
  const counts = board.health.tasks, trees = board.worktrees;
  document.title = board.repository + " · solo";
  fill("repository", board.repository);
  fill("issues", board.health.issues.slice(0, 5).map(issue => el("p", issue)));
  fill("progress", bar(statuses.map(s => [s, counts[s]])),
    el("div.legend", board.metrics.tasks_total ? statuses.map(s => el("span." + s, el("b", String(counts[s])), " " + s))
      : ["No tasks yet. Add one:", el("code", 'solo task create --title "..."')]));
  fill("board", statuses.map(column));
  fill("holders", orElse(board.board.filter(t => t.reservation).map(t => {
    const held = now - Date.parse(t.reservation.started_at), left = t.reservation.remaining_sec * 1000;
    return row(t.id, [el("b", t.worker), " ", t.title, bar([[t.lapse ? "failed" : "active", held], ["", left]]),
      t.lapse ? holder(t) : dim(`held for ${span(held)}, expires in ${span(left)}`)]);
  }), "Nobody holds a task."));
  fill("handoffs", orElse(board.pending_handoffs.map(h => row(h.task_id, handoff(h, 240), h.created_at)), "None."));
  fill("worktrees", orElse(trees.items.slice(0, 20).map(w => row(w.task_id,
    [el("code", w.branch), " ", w.status !== "active" && tag("plain", "can be cleaned up"), dim(`${w.path} · from ${w.base_ref} · ${w.disk_usage_mb} MiB`)],
    w.created_at)), "None."), trees.total > 20 && el("p.empty", `and ${trees.total - 20} more`));
  fill("events", orElse(board.recent_events.map(e => row(e.task_id, happened(e), e.created_at)), "Nothing has happened yet."));
}

function drawHistory({ task: t, active_reservation: r, ...h }) {
  const part = (title, body) => body.length > 0 && [el("h3", title), body];
  const prose = (title, text) => part(title, text ? [el("div.prose", text)] : []);
  const others = list => list.map(d => row(d.id, [cut(d.title, 200), " ", tag(d.status, d.status)]));
  fill("history", el("span.id.dim", t.id), el("h2", t.title),
    el("div.tags", tag(t.status, t.status), tag("plain", t.type), tag("plain", t.priority + " priority"), t.labels.map(label => tag("plain", label)),
      r && tag("active", `${r.worker} · expires in ${span(r.remaining_sec * 1000)}`), t.parent_task && [" part of ", link(t.parent_task)]),
    prose("Description", t.description), prose("Acceptance criteria", t.acceptance_criteria), prose("Definition of done", t.definition_of_done),
    prose("Files", t.affected_files.join("\n")), part("Depends on", others(h.dependencies)), part("Needed by", others(h.dependents)),
    part("Handoffs", h.handoffs.map(x => row(null, [tag("plain", x.status), " ", handoff(x, Infinity)], x.created_at))),
    part("Sessions", h.sessions.map(s => row(null, [el("b", s.worker_id), " ",
      tag(s.result ? statuses.includes(s.result) ? s.result : "plain" : "active", s.result || "open"), " ",
      el("span.dim", span((s.ended_at ? Date.parse(s.ended_at) : now) - Date.parse(s.started_at))),
      s.result !== "handoff" && el("div.prose", s.notes), s.commits.map(c => dim(el("code", c.sha.slice(0, 8)), " " + c.message))], s.started_at))),
    part("History", h.events.map(e => row(null, happened(e), e.created_at))));
}

async function get(path) {
  const response = await fetch(path, { headers: key ? { Authorization: "Bearer " + key } : {} });
  if (response.status === 401) throw new Error("open the address that solo dashboard printed, with its api_key");
  const body = await response.json();
  if (!body.ok) throw new Error(body.error.message);
  return body.data;
}

async function showTask() {
  const id = location.hash.slice(1);
  if (!/^T-\d+$/.test(id)) return $("detail").close();
  const history = await get("api/tasks/" + id).catch(error => error);
  if (id !== location.hash.slice(1)) return;
  history instanceof Error ? fill("history", el("p", history.message)) : drawHistory(history);
  if (!$("detail").open) $("detail").showModal();
}

async function refresh() {
  try {
    if (board && document.hidden) return;
    board = await get("api/dashboard");
    now = Date.parse(board.generated_at);
    draw();
    fill("pulse", "updated " + new Date(now).toLocaleTimeString());
    await showTask();
  } catch (error) {
    fill("issues", el("p", "Cannot read the ledger: " + error.message));
  } finally {
    setTimeout(refresh, 5000);
  }
}

$("filter").oninput = () => board && draw();
$("detail").onclick = event => event.target === $("detail") && $("detail").close();
$("detail").onclose = () => history.replaceState(null, "", location.pathname + location.search);
onhashchange = showTask;
refresh();
