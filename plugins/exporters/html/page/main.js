/** Opens the profile that is in the page. */

import { App } from "./app.js";
import { unpack } from "./data/payload.js";
import { Profile } from "./data/profile.js";
import { applyTheme } from "./theme.js";
import { byId, element, fill } from "./ui/dom.js";

async function open() {
  applyTheme();
  const packed = await unpack(byId("profile").textContent ?? "").catch((error) => {
    const text =
      "The profile in this page cannot be read. Either the file is damaged, " +
      `or this browser is older than 2023. (${error})`;
    fill(byId("view"), element("p", "empty", text));
  });
  if (packed) new App(new Profile(packed.facts, packed.tables)).start();
  document.body.removeAttribute("aria-busy");
  // For the benchmark: the first frame has been painted.
  requestAnimationFrame(() => setTimeout(() => performance.mark("shown")));
}

open();
