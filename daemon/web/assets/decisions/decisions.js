// Signs in without losing the fragment of the address, and sends decisions without leaving the page.
// The forms also work without it.
(function () {
  "use strict";

  const CONFIRMATION_MS = 10000;
  const TOKEN_FRAGMENT = "#token=";
  let fading = 0;

  // The link that `benchwatch local` prints has the token in its fragment.
  function signInByLink() {
    const field = document.querySelector('form[action="sign-in"] [name="token"]');
    if (!(field instanceof HTMLInputElement) || !location.hash.startsWith(TOKEN_FRAGMENT)) return;
    field.value = location.hash.slice(TOKEN_FRAGMENT.length);
    history.replaceState(null, "", location.pathname + location.search);
    field.form?.submit();
  }

  /** @param {HTMLFormElement} form @returns {Promise<{done: boolean, text: string}>} */
  async function send(form) {
    const body = new URLSearchParams();
    new FormData(form).forEach((value, name) => body.append(name, String(value)));
    try {
      const response = await fetch(form.action, { method: "POST", body, headers: { Accept: "text/plain" } });
      if (response.headers.get("Content-Type")?.startsWith("text/plain")) return { done: response.ok, text: await response.text() };
    } catch {
      // The next line says so.
    }
    return { done: false, text: "The daemon has not confirmed this. See on the page of decisions whether it was done." };
  }

  /** @param {HTMLFormElement} form */
  async function decide(form) {
    if (form.hasAttribute("aria-busy")) return;
    form.setAttribute("aria-busy", "true");
    const { done, text } = await send(form);
    form.removeAttribute("aria-busy");
    const problem = form.querySelector('[role="alert"]');
    const confirmation = document.querySelector("#done");
    if (!problem || !confirmation) return;
    problem.toggleAttribute("hidden", done);
    (done ? confirmation : problem).textContent = text;
    if (!done) return;
    clearTimeout(fading);
    fading = setTimeout(() => (confirmation.textContent = ""), CONFIRMATION_MS);
    form.reset();
    form.closest("details")?.querySelector("summary")?.focus();
    form.closest("details")?.removeAttribute("open");
    document.dispatchEvent(new Event("decided"));
  }

  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!(form instanceof HTMLFormElement)) return;
    const action = form.getAttribute("action")?.split("#")[0];
    // A redirect without a fragment keeps that of the request.
    if (action === "sign-in") form.setAttribute("action", action + location.hash);
    if (action !== "decide") return;
    event.preventDefault();
    decide(form);
  });
  document.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLAnchorElement && target.id === "sign-in") target.hash = location.hash;
  });
  window.addEventListener("hashchange", signInByLink);
  signInByLink();
})();
