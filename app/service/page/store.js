// The demo storefront's only script of its own: report an addition to the cart.

const form = document.querySelector("form[data-item]");
form?.addEventListener("submit", () => window.tuijian?.track("cart", form.dataset.item));
