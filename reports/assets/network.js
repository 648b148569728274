// The diagram: peers under their media, and media under the bridge that joins them.

const PEERS_DRAWN = 10; // shared among the media
const RADIOS = ["wifi", "bluetooth", "cellular"];

function drawPeers(branches, numbers) {
  const room = Math.max(Math.floor(PEERS_DRAWN / Math.max(data.media.length, 1)), 2);
  const drawn = numbers.length > room && data.peer_count > PEERS_DRAWN ? room - 1 : numbers.length;
  for (const peer of numbers.slice(0, drawn)) {
    const stalled = data.peers.find((entry) => entry.peer === peer)?.stall_ratio ?? null;
    const tone = stalled === null ? "" : stalled < 0.01 ? "good" : stalled < 0.05 ? "fair" : "bad";
    const branch = html(branches, "div", { class: "branch" });
    const node = html(branch, "div", { class: `peer ${tone}` }, `Peer ${peer}`);
    if (tone) html(node, "small", {}, `${+(100 * stalled).toFixed(1)}% stalled`);
  }
  if (numbers.length > drawn)
    html(html(branches, "div", { class: "branch" }), "div", { class: "peer" }, `${numbers.length - drawn} more`);
}

// Returns the row that hangs from it.
function drawHub(parent, name, kind) {
  const style = RADIOS.includes(kind) ? "radio" : "";
  const hub = html(parent, "div", { class: "hub" }, name);
  if (kind !== name) html(hub, "small", {}, kind);
  html(parent, "div", { class: `stem ${style}` });
  return html(parent, "div", { class: `branches ${style}` });
}

plots.network = (place) => {
  place.className = "diagram";
  const tree = html(place, "div", { class: "tree" });
  const members = new Set(data.media.flatMap((medium) => medium.peers));
  const everyone = Array.from({ length: data.peer_count }, (_, index) => index + 1);
  const wired = data.media_omitted ? [] : everyone.filter((peer) => !members.has(peer));
  const bridge = (wired.length > 0 || data.media.length !== 1) && drawHub(tree, "bridge", "no delay, no loss");
  if (bridge) drawPeers(bridge, wired);
  for (const { name, kind, peers } of data.media)
    drawPeers(drawHub(bridge ? html(bridge, "div", { class: "branch" }) : tree, name, kind), peers);
  if (data.media_omitted)
    html(html(bridge, "div", { class: "branch" }), "div", { class: "hub" }, `${data.media_omitted} more media`);
  place.scrollLeft = (place.scrollWidth - place.clientWidth) / 2;
};
