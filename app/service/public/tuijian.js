// Tuijian's script for a shop's pages. It defines <tuijian-shelves>, <tuijian-search> and `tuijian`.
// It never parses HTML, so the catalogue's text cannot inject markup. If the service is slow or
// down, the elements stay empty.
(() => {
  "use strict";
  if (window.tuijian) return;

  const script = document.currentScript;
  const TIMEOUT_MILLISECONDS = 3000;
  const SUGGEST_DELAY_MILLISECONDS = 120;
  const COOKIE_SECONDS = 30 * 86400;
  const OWN_SHELVES = ["left_in_cart", "wishlist"];

  // ---- Words, in English, Traditional Chinese and Simplified Chinese.

  const WORDS = {
    search: ["Search", "搜尋", "搜索"],
    suggestions: ["Suggestions", "搜尋建議", "搜索建议"],
    dismiss: ["Not interested", "不感興趣", "不感兴趣"],
    dismissed: ["Removed: {}", "已移除：{}", "已移除：{}"],
    found: ["Matches: {}", "找到 {} 筆", "找到 {} 条"],
    near: ["No exact match. These are close.", "沒有完全相符的結果，以下是相近的。", "没有完全相符的结果，以下是相近的。"],
    alsoNear: ["Near matches", "其他相近的結果", "其他相近的结果"],
    nothing: ["Nothing found.", "找不到相符的結果。", "找不到相符的结果。"],
    soldOut: ["Sold out", "已售完", "已售完"],
  };

  function say(word, value = "") {
    const tag = document.documentElement.lang;
    let place = 0;
    if (/^zh/i.test(tag)) place = /Hant|TW|HK|MO/i.test(tag) ? 1 : 2;
    return WORDS[word][place].replace("{}", () => value);
  }

  // ---- The shopper. A guest is a random id, which is kept in a cookie only after consent.

  function cookie(name, value) {
    try {
      if (value === undefined) return document.cookie.match(`(?:^|; )tuijian_${name}=([0-9a-f]+)`)?.[1];
      const secure = location.protocol === "https:" ? "; Secure" : "";
      document.cookie = `tuijian_${name}=${value}; Max-Age=${value ? COOKIE_SECONDS : 0}; Path=/; SameSite=Lax${secure}`;
    } catch {} // A sandboxed frame has no cookies.
  }

  function randomId() {
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  }

  /** Return a checksum of a token's customer id, to notice a change without storing the id. */
  function checksumOf(token) {
    if (!token) return "";
    let sum = 0;
    for (const character of token.split(".").slice(0, -2).join(".")) {
      sum = (Math.imul(sum, 31) + character.codePointAt(0)) >>> 0;
    }
    return sum.toString(16);
  }

  /** Tell whether an attribute of the script tag says no, as a template may print it. */
  const saysNo = (name) => /^(false|no|off|0|none|null|undefined)$/i.test(script.dataset[name]?.trim() ?? "");
  const isPersonal = () => !saysNo("personal");

  const guest = { id: cookie("session"), customer: cookie("customer") ?? "" };
  // A cookie shows that the shopper consented on an earlier page.
  let hasConsent = script.hasAttribute("data-consent") || Boolean(guest.id);
  let isStored = Boolean(guest.id);
  let refusedToken = null;

  function storeGuest() {
    cookie("session", guest.id);
    cookie("customer", guest.customer);
    isStored = Boolean(cookie("session"));
  }

  function withdrawConsent() {
    if (hasConsent) guest.id = null;
    hasConsent = isStored = false;
    cookie("session", "");
    cookie("customer", "");
  }

  /** Return the fields that say who is asking. The guest's id is new after a sign-out. */
  function visitor() {
    if (isStored && !cookie("session")) withdrawConsent(); // The shopper did so in another tab.
    const token = document.querySelector("tuijian-shelves[shopper], tuijian-search[shopper]")?.getAttribute("shopper");
    const given = token || script.dataset.shopper;
    const customer = checksumOf(given);
    const hasChanged = !guest.id || guest.customer !== customer;
    if (!guest.id || (guest.customer && hasChanged)) guest.id = randomId();
    guest.customer = customer;
    // An old tab must not write its id back after a sign-out in another tab.
    if (hasConsent && hasChanged) storeGuest();
    const shopper = given && given !== refusedToken ? given : undefined;
    return { session: guest.id, shopper, personal: isPersonal() };
  }

  // ---- The service.

  /** Call a public route. Return its answer, or null after any failure. */
  async function call(route, fields) {
    const body = { ...visitor(), ...fields };
    try {
      const response = await fetch(new URL(route, script.src), {
        method: "POST",
        body: JSON.stringify(body),
        credentials: "omit",
        keepalive: route === "events",
        signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS),
      });
      if (response.status === 401 && body.shopper) {
        refusedToken = body.shopper; // A cached page may hold an old token. Go on as a guest.
        return call(route, fields);
      }
      if (response.ok) return await response.json();
      console.warn("Tuijian:", (await response.json()).detail);
    } catch {}
    return null;
  }

  const report = (...events) => call("events", { events });

  const listIds = new WeakMap();
  const sightings = new IntersectionObserver(
    (entries) => {
      const seen = entries.filter((entry) => entry.isIntersecting).map((entry) => entry.target);
      seen.forEach((list) => sightings.unobserve(list));
      if (seen.length) report(...seen.map((list) => ({ event: "shown", list_id: listIds.get(list) })));
    },
    { rootMargin: "0px 0px -40px 0px" },
  );

  function reportWhenSeen(list, listId) {
    if (!listId) return;
    listIds.set(list, listId);
    sightings.observe(list);
  }

  // ---- Drawing. Each part can be restyled from the page, as `tuijian-shelves::part(title)`.

  const styles = new CSSStyleSheet();
  styles.replaceSync(`
    :host { display: block; min-width: 0; }
    [hidden] { display: none !important; }
    * { box-sizing: border-box; }
    h2 { margin: 1.5em 0 .6em; font-size: 1.2em; }
    ul { margin: 0; padding: 0; list-style: none; }
    a { color: inherit; text-decoration: none; }
    a:hover [part="title"] { text-decoration: underline; }
    button, input { color: inherit; font: inherit; }
    button { cursor: pointer; }
    [part="list"], [part="results"] { display: grid; gap: var(--tuijian-gap, 1em); padding: 3px 3px .6em; }
    [part="list"] { grid-auto-columns: var(--tuijian-width, 9em); grid-auto-flow: column; overflow-x: auto; }
    [part="results"] { grid-template-columns: repeat(auto-fill, minmax(min(var(--tuijian-width, 9em), 40%), 1fr)); }
    [part="item"] { display: flex; flex-direction: column; gap: .15em; min-width: 0; overflow-wrap: anywhere; }
    [part="cover"] {
      display: grid; place-items: center; width: 100%; aspect-ratio: var(--tuijian-cover, 3 / 4); margin-bottom: .4em;
      overflow: hidden; border-radius: 4px; background: #8882; object-fit: contain;
    }
    span[part="cover"]::before { content: attr(data-initial); font-size: 3em; opacity: .3; }
    [part="title"] { font-weight: 600; }
    [part="title"], [part="author"], [part="reason"] { display: -webkit-box; overflow: hidden; -webkit-box-orient: vertical; -webkit-line-clamp: 2; }
    [part="author"], [part="reason"], [part="dismiss"] { font-size: .85em; }
    [part="reason"] { opacity: .85; -webkit-line-clamp: 3; }
    [part="price"] { color: var(--tuijian-accent, inherit); }
    [part="dismiss"] { align-self: start; min-height: 2em; margin-top: auto; padding: 0; border: 0; background: none; opacity: .85; text-decoration: underline; }
    form { position: relative; display: flex; gap: .5em; }
    input { flex: 1; min-width: 0; }
    input, [part="submit"] { padding: .45em .8em; border: 1px solid #888; border-radius: 4px; background: none; }
    [part="suggestions"] { position: absolute; z-index: 10; inset: 100% 0 auto; border: 1px solid #888; background: Canvas; color: CanvasText; }
    [part="suggestion"] { padding: .45em .8em; cursor: pointer; }
    [part="suggestion"]:hover, [aria-selected="true"] { background: #8883; }
    [part="status"] { margin: .6em 0; }
    [part="status"]:empty { margin: 0; }
    .unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
  `);

  /** Create an element. A string child is always text, and a false child is skipped. */
  function element(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
      if (typeof value === "function") made.addEventListener(name, value);
      else if (value) made.setAttribute(name, value);
    }
    made.append(...children.flat().filter(Boolean));
    return made;
  }

  /** Return an address if it is a web address, so that a catalogue's `javascript:` cannot run. */
  function webAddress(text) {
    try {
      const address = new URL(text, document.baseURI);
      return text && /^https?:$/.test(address.protocol) ? address.href : null;
    } catch {
      return null;
    }
  }

  function cover(hit) {
    const blank = element("span", { part: "cover", "aria-hidden": "true", "data-initial": [...hit.title][0] });
    const src = webAddress(hit.image);
    if (!src) return blank;
    const image = element("img", { part: "cover", loading: "lazy", error: () => image.replaceWith(blank) });
    return Object.assign(image, { alt: "", src });
  }

  /** Draw one item. `data-link` on the script gives its address, if the catalogue has none. */
  function card(hit, listId, ...extras) {
    const { link, currency = "" } = script.dataset;
    const href = webAddress(hit.url ?? link?.replace("{id}", () => encodeURIComponent(hit.item_id)));
    const click = () => report({ event: "view", item_id: hit.item_id, list_id: listId });
    const digits = { minimumFractionDigits: Number.isInteger(hit.price) ? 0 : 2 };
    const price = hit.price !== null && currency + hit.price.toLocaleString(undefined, digits);
    return element(
      "li",
      { part: "item", "data-item": hit.item_id },
      element("a", { part: "link", href, click, auxclick: click }, cover(hit), element("span", { part: "title" }, hit.title)),
      hit.author && element("span", { part: "author" }, hit.author.replaceAll("|", " / ")),
      price && element("span", { part: "price" }, price),
      extras,
    );
  }

  class TuijianElement extends HTMLElement {
    constructor() {
      super();
      this.attachShadow({ mode: "open" }).adoptedStyleSheets = [styles];
    }
  }

  // ---- <tuijian-shelves placement="product" item="B001" shopper="TOKEN">

  class Shelves extends TuijianElement {
    static observedAttributes = ["placement", "item", "items", "shopper"];
    #turn = 0;
    #status = element("p", { class: "unseen", role: "status" });
    static #viewed = null;

    connectedCallback() {
      this.refresh();
    }

    attributeChangedCallback(name, before, after) {
      if (before !== after) this.refresh();
    }

    /** Ask for the shelves again. Several calls in a row make one request. */
    async refresh() {
      const turn = ++this.#turn;
      await null;
      if (turn !== this.#turn || !this.isConnected) return;
      const item = this.getAttribute("item");
      const items = item ? [item] : (this.getAttribute("items") ?? "").split(",").map((id) => id.trim());
      if (item && item !== Shelves.#viewed) report({ event: "view", item_id: item });
      if (item) Shelves.#viewed = item;
      const placement = this.getAttribute("placement") ?? "home";
      const answer = await call("shelves", { placement, items: items.filter(Boolean).slice(-50) });
      if (turn !== this.#turn) return;
      const unknown = items.filter((id) => answer?.unknown.includes(id));
      if (unknown.length) console.warn("Tuijian: the catalogue has no item", ...unknown);
      const shelves = (answer?.shelves ?? []).map((shelf) => this.#shelf(shelf));
      this.shadowRoot.replaceChildren(...shelves, ...(shelves.length ? [this.#status] : []));
    }

    #shelf({ shelf, title, list_id, items }) {
      const isDismissible = isPersonal() && !OWN_SHELVES.includes(shelf);
      const cards = items.map((hit) =>
        card(hit, list_id, element("span", { part: "reason" }, hit.reason), isDismissible && this.#dismissButton(hit)),
      );
      const list = element("ul", { part: "list", tabindex: "0", "aria-label": title }, cards);
      reportWhenSeen(list, list_id);
      return element("section", { part: "shelf", "data-shelf": shelf }, element("h2", { part: "heading" }, title), list);
    }

    #dismissButton(hit) {
      const click = ({ target }) => {
        report({ event: "dismiss", item_id: hit.item_id });
        const item = target.closest("li");
        // The focus goes to the shelf, and not to the next button, which a second press would hit.
        item.parentElement.focus({ preventScroll: true });
        item.replaceChildren(element("span", { part: "reason" }, say("dismissed", hit.title)));
        this.#status.textContent = say("dismissed", hit.title);
      };
      const label = `${say("dismiss")}: ${hit.title}`;
      return element("button", { part: "dismiss", type: "button", "aria-label": label, click }, say("dismiss"));
    }
  }

  // ---- <tuijian-search>: a combobox, as in the WAI-ARIA Authoring Practices.

  class Search extends TuijianElement {
    #turn = 0;
    #timer = null;
    #active = -1;
    #options = element("ul", { part: "suggestions", id: "options", role: "listbox", hidden: "hidden" });
    #status = element("p", { part: "status", role: "status" });
    #results = element("div", {});
    #input = element("input", {
      part: "input",
      type: "search",
      role: "combobox",
      maxlength: "200",
      autocomplete: "off",
      "aria-autocomplete": "list",
      "aria-controls": "options",
      "aria-expanded": "false",
      // An input method, such as Zhuyin, shows unfinished text until its composition ends.
      input: (event) => event.isComposing || this.#suggestSoon(),
      compositionstart: () => this.#close(),
      compositionend: () => this.#suggestSoon(),
      keydown: (event) => this.#onKey(event),
      blur: () => this.#close(),
    });

    connectedCallback() {
      this.#input.ariaLabel = this.#input.placeholder = this.getAttribute("placeholder") ?? say("search");
      this.#options.ariaLabel = say("suggestions");
      const submit = (event) => {
        event.preventDefault();
        this.search(this.#input.value);
      };
      const button = element("button", { part: "submit" }, say("search"));
      const form = element("form", { part: "form", role: "search", submit }, this.#input, button, this.#options);
      this.shadowRoot.replaceChildren(form, this.#status, this.#results);
      if (this.getAttribute("query")) this.search(this.getAttribute("query"));
    }

    /** Search for some text, and show the results under the box. */
    async search(text) {
      this.#close();
      this.#input.value = text;
      const turn = this.#turn;
      const found = text.trim() ? await call("search", { q: text.slice(0, 200) }) : null;
      if (this.#input.value !== text && turn !== this.#turn) return;
      const soldOut = () => element("span", { part: "sold-out" }, say("soldOut"));
      const listOf = (hits) =>
        element("ul", { part: "results" }, hits.map((hit) => card(hit, found.list_id, hit.sold_out && soldOut())));
      const hits = found?.items ?? [];
      const groups = [hits.filter((hit) => !hit.near), hits.filter((hit) => hit.near)];
      const lists = groups.filter((group) => group.length).map(listOf);
      this.#results.replaceChildren(...lists);
      lists[1]?.before(element("h2", { part: "heading" }, say("alsoNear")));
      let word = hits.length ? "near" : "nothing";
      if (found?.total) word = "found";
      this.#status.textContent = found ? say(word, found.total) : "";
      reportWhenSeen(lists[0] ?? this.#status, found?.list_id);
    }

    #suggestSoon() {
      this.#close();
      const turn = this.#turn;
      const q = this.#input.value.trim();
      if (!q) return;
      this.#timer = setTimeout(async () => {
        const answer = await call("suggest", { q });
        if (turn === this.#turn) this.#open(answer?.suggestions ?? []);
      }, SUGGEST_DELAY_MILLISECONDS);
    }

    #open(suggestions) {
      const option = ({ text }, place) => {
        const mousedown = (event) => event.preventDefault(); // Keeps the focus in the box.
        const click = () => this.search(text);
        return element("li", { part: "suggestion", id: `option-${place}`, role: "option", mousedown, click }, text);
      };
      this.#options.replaceChildren(...suggestions.map(option));
      this.#options.hidden = !suggestions.length;
      this.#input.ariaExpanded = String(suggestions.length > 0);
      this.#activate(-1);
    }

    /** Hide the suggestions, and drop any that are still on their way. */
    #close() {
      this.#turn += 1;
      clearTimeout(this.#timer);
      this.#open([]);
    }

    #activate(place) {
      this.#active = place;
      [...this.#options.children].forEach((option, at) => (option.ariaSelected = String(at === place)));
      if (place < 0) this.#input.removeAttribute("aria-activedescendant");
      else this.#input.setAttribute("aria-activedescendant", `option-${place}`);
    }

    #onKey(event) {
      // Safari ends a composition just before the key that confirms it, and marks that key 229.
      if (event.isComposing || event.keyCode === 229) return;
      const count = this.#options.children.length;
      if (!count) return;
      if (event.key === "ArrowDown") this.#activate((this.#active + 1) % count);
      else if (event.key === "ArrowUp") this.#activate(this.#active <= 0 ? count - 1 : this.#active - 1);
      else if (event.key === "Escape") this.#close();
      else if (event.key === "Enter" && this.#active >= 0) this.search(this.#options.children[this.#active].textContent);
      else return;
      event.preventDefault();
    }
  }

  // ---- What the shop's page may call.

  window.tuijian = {
    /** Report whether the shopper agrees to a cookie that holds the guest's id. */
    consent(isGiven = true) {
      if (!isGiven) return withdrawConsent();
      visitor();
      hasConsent = true;
      storeGuest();
    },
    /** Report `cart`, `remove_from_cart`, `wishlist` or `remove_from_wishlist` for an item. */
    track: async (event, itemId) => void (await report({ event, item_id: String(itemId) })),
    /** Return the guest's id to send with an order, or null before consent. */
    session() {
      const { session } = visitor();
      return hasConsent ? session : null;
    },
  };

  function start() {
    if (saysNo("consent")) withdrawConsent();
    visitor();
    if (hasConsent) storeGuest();
    customElements.define("tuijian-shelves", Shelves);
    customElements.define("tuijian-search", Search);
    document.dispatchEvent(new Event("tuijian:ready"));
  }

  // The shopper's token may be on an element further down the page.
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
  else start();
})();
