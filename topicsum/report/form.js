
const byId = (id) => document.getElementById(id);
const [form, result, submit] = ["form", "main", ".primary"].map((selector) => document.querySelector(selector));
const RECORDING =
  /\.(mp4|m4v|mov|webm|mkv|avi|mpe?g|mts|flv|wmv|mp3|m4[ab]|wav|flac|og[ga]|opus|aac|aiff?|caf|wma|amr|mka)$/i;
const uploads = { documents: new Set(), media: new Set() }; // of { file, id }, where the id is a promise
let answer;

async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("topicsum has stopped. Start it again, and reload this page.");
  });
  const reply = await response.json().catch(() => ({ error: "Something went wrong. The terminal has the details." }));
  if (reply.error) throw new Error(reply.error);
  return reply;
}

function showError(message) {
  byId("error").textContent = message;
  byId("error").hidden = !message;
  if (message) byId("error").scrollIntoView({ block: "nearest" });
}

/* A file is sent once, when it is added. Questions refer to it by its id. */
function addFile(kind, file) {
  const sent = ask(`/files?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
  const upload = { file, id: sent.then((reply) => reply.id) };
  const item = document.createElement("li");
  const remove = Object.assign(document.createElement("button"), { type: "button", textContent: "×" });
  const drop = () => {
    uploads[kind].delete(upload);
    item.remove();
  };
  remove.setAttribute("aria-label", `Remove ${file.name}`);
  remove.addEventListener("click", () => {
    drop();
    upload.id.then((id) => fetch(`/files/${id}`, { method: "DELETE" }));
  });
  upload.id.catch((error) => {
    drop();
    showError(error.message);
  });
  item.append(file.name, remove);
  uploads[kind].add(upload);
  byId(kind).closest(".row").querySelector(".files").append(item);
}

for (const kind of Object.keys(uploads)) {
  byId(kind).addEventListener("change", ({ target }) => {
    for (const file of target.files) addFile(kind, file);
    target.value = "";
  });
}
addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (event.dataTransfer.files.length) event.preventDefault();
  for (const file of event.dataTransfer.files) addFile("documents", file);
});

async function filesById(kind) {
  return new Map(await Promise.all([...uploads[kind]].map(async ({ file, id }) => [await id, file])));
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  showError("");
  submit.disabled = true;
  result.setAttribute("aria-busy", true);
  byId("status").textContent = "Working… It takes longer when a model is first loaded or downloaded.";
  try {
    const [documents, media] = await Promise.all([filesById("documents"), filesById("media")]);
    const body = JSON.stringify({
      text: byId("text").value,
      question: byId("question").value,
      documents: [...documents.keys()],
      media: [...media.keys()],
      words: byId("words").validity.badInput ? "not a number" : byId("words").value || null,
      quote: byId("quote").checked,
    });
    answer = await ask("/summary", { method: "POST", headers: { "Content-Type": "application/json" }, body });
    result.innerHTML = answer.article;
    byId("actions").hidden = false;
    byId("status").textContent = "Click a sentence to see its source.";
    offerPlaying(new Map([...documents, ...media]));
    if (result.getBoundingClientRect().top + scrollY > innerHeight / 2) byId("bar").scrollIntoView();
    connect(result.querySelector("article"));
  } catch (error) {
    // An earlier answer must not pass for this question's.
    result.replaceChildren();
    byId("actions").hidden = true;
    byId("status").textContent = "";
    showError(error.message);
  } finally {
    submit.disabled = false;
    result.setAttribute("aria-busy", false);
  }
});

function offerPlaying(files) {
  const recordings = [...files.values()].filter((file) => RECORDING.test(file.name));
  const stem = (file) => file?.name.split(".")[0];
  for (let time of result.querySelectorAll("[data-seconds]")) {
    const { recording, seconds } = time.dataset;
    const [kind, index] = recording.split(" ");
    const cited = files.get(answer[kind][index]);
    // Subtitles play the recording of the same name, or else the only one.
    const file = recordings.find((own) => own === cited)
      ?? recordings.find((own) => stem(own) === stem(cited))
      ?? (recordings.length === 1 && recordings[0]);
    if (!file) continue;
    if (!time.matches("button")) {
      const button = Object.assign(document.createElement("button"), { className: "cite", textContent: time.textContent });
      time.replaceChildren(button);
      time = button;
    }
    time.classList.add("playable");
    time.addEventListener("click", () => play(file, Number(seconds)));
  }
}

let player;
function play(file, seconds) {
  if (!player?.isConnected || player.file !== file) {
    if (player) URL.revokeObjectURL(player.src);
    player?.remove();
    player = document.createElement(file.type.startsWith("audio/") ? "audio" : "video");
    Object.assign(player, { file, controls: true, playsInline: true, src: URL.createObjectURL(file) });
    player.addEventListener("error", ({ target }) => {
      target.remove();
      byId("status").textContent = `This browser cannot play ${file.name}.`;
    });
    result.querySelector("aside").prepend(player);
  }
  player.currentTime = seconds;
  player.play().catch(() => {}); // The error event reports it.
}

function save(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

byId("save-page").addEventListener("click", () => save("summary.html", "text/html", answer.page));
byId("save-markdown").addEventListener("click", () => save("summary.md", "text/markdown", answer.markdown));
byId("copy").addEventListener("click", () => {
  navigator.clipboard.writeText(answer.text).then(
    () => (byId("status").textContent = "Copied."),
    () => showError("The browser did not allow copying. Select the text instead."),
  );
});
