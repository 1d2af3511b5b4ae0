// What the server's pages cannot do alone: sign in from a link, check a dropped file, and stay current.

async function fetchPage(url, options) {
  const reply = await fetch(url, options);
  return new DOMParser().parseFromString(await reply.text(), "text/html");
}

function signInFromLink(form) {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (!key) return;
  history.replaceState(null, "", location.pathname + location.search);
  form.elements.key.value = key;
  form.submit();
}

let lastDrawn = document.getElementById("live")?.outerHTML;

async function refresh() {
  const fresh = (await fetchPage(location.href)).getElementById("live");
  if (!fresh || fresh.outerHTML === lastDrawn) return;
  lastDrawn = fresh.outerHTML;
  const live = document.getElementById("live");
  // Someone on the keyboard keeps their place.
  const controls = (root) => [...root.querySelectorAll("a, button, select")];
  const focused = controls(live).indexOf(document.activeElement);
  live.replaceWith(fresh);
  controls(fresh)[focused]?.focus({ preventScroll: true });
}

async function keepCurrent() {
  let seconds;
  while ((seconds = document.getElementById("live")?.dataset.refresh)) {
    await new Promise((wake) => setTimeout(wake, seconds * 1000));
    const isChoosing = document.activeElement?.matches("#live select");
    // A server that is restarting is simply asked again.
    if (!document.hidden && !isChoosing) await refresh().catch(() => {});
  }
}

async function sendFile(form, button) {
  const url = new URL(button.getAttribute("formaction") ?? form.action, location.href);
  for (const field of form.querySelectorAll("[data-option]")) {
    if (field.value.trim()) url.searchParams.append(field.dataset.option, (field.dataset.prefix ?? "") + field.value.trim());
  }
  const request = { method: "POST", body: new FormData(form) };
  const outcome = document.getElementById("outcome");
  const setBusy = (busy) => {
    form.querySelector("progress").hidden = !busy;
    for (const control of form.querySelectorAll("button, [type=file]")) control.disabled = busy;
  };
  setBusy(true);
  outcome.replaceChildren();
  const shown = await fetchPage(url, request).then((page) => page.getElementById("outcome"), () => null);
  setBusy(false);
  if (shown) outcome.replaceWith(shown);
  else outcome.textContent = form.dataset.failure;
  if (shown && !url.searchParams.has("dry_run")) await refresh();
}

function acceptFiles(form) {
  const zone = form.querySelector(".drop");
  const check = () => form.requestSubmit(form.elements.check);
  form.elements.file.addEventListener("change", () => form.elements.file.files.length && check());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    sendFile(form, event.submitter);
  });
  // The whole page takes the drop: a near miss would otherwise open the file in the browser.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type !== "drop" || !event.dataTransfer.files.length) return;
      form.elements.file.files = event.dataTransfer.files;
      check();
    });
  }
}

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.querySelector("[data-back]")?.addEventListener("click", (event) => {
  if (!document.referrer.startsWith(location.origin)) return;
  event.preventDefault();
  history.back();
});

const signIn = document.getElementById("sign-in");
if (signIn) {
  signInFromLink(signIn);
  addEventListener("hashchange", () => signInFromLink(signIn));
}
const upload = document.getElementById("upload");
if (upload) acceptFiles(upload);
keepCurrent();
