"use strict";

// Every number here was worked out in Python. This script only picks among them.

// Reads a table whose values rise from 0 to 1, along a straight line between its entries.
function lookUp(keys, values, key) {
  const next = keys.findIndex((node) => node >= key);
  if (next < 0) return 1;
  if (next === 0) return key < keys[0] ? 0 : values[0];
  const share = (key - keys[next - 1]) / (keys[next] - keys[next - 1]);
  return values[next - 1] + share * (values[next] - values[next - 1]);
}

function decide(pieces, low, high) {
  if (pieces.every(([from, to]) => low <= from && to <= high)) {
    return "accept: the HDI is inside the ROPE";
  }
  if (pieces.every(([from, to]) => to < low || from > high)) {
    return "reject: the HDI is outside the ROPE";
  }
  return "undecided: the HDI is partly in the ROPE";
}

function percent(share) {
  if (share < 0.001) return "under 0.1%";
  return share > 0.999 ? "over 99.9%" : `${(100 * share).toFixed(1)}%`;
}

function wire(section) {
  const quantities = JSON.parse(section.querySelector("script").textContent);
  const form = section.querySelector("form");
  const field = form.elements;
  const shape = (name) => form.querySelector(`svg .${name}`);
  const chosen = () => quantities[field.quantity.selectedIndex];

  function showRope(frame, posterior) {
    const low = field.low.value === "" ? -Infinity : Number(field.low.value);
    const high = field.high.value === "" ? Infinity : Number(field.high.value);
    const given = Number.isFinite(low) || Number.isFinite(high);
    // A browser reports text that is no number as empty, which would mean "no limit".
    const mistyped = field.low.validity.badInput || field.high.validity.badInput;
    const valid = given && low < high && !mistyped;
    const [start, end] = frame.view;
    const keys = [low, high].map((value) => (value - start) / (end - start));
    const [below, upTo] = keys.map((key) => lookUp(posterior.at, posterior.cdf, key));
    const advice =
      given || mistyped ? "The ROPE needs numbers, the low end first." : "Give a ROPE for a decision.";
    field.decision.value = valid ? decide(posterior.hdi, low, high) : advice;
    field.mass.value = valid ? `${percent(upTo - below)} of the posterior is inside` : "";
    const places = frame.at.map((_, index) => index / (frame.at.length - 1));
    const [left, right] = keys.map((key) => 1000 * lookUp(frame.at, places, key));
    shape("rope").setAttribute("x", left);
    shape("rope").setAttribute("width", valid ? right - left : 0);
  }

  function update() {
    const quantity = chosen();
    const belief = quantity.scales[field.scale.value];
    field.factor.value = belief.label;
    field.scale.setAttribute("aria-valuetext", belief.label);
    if (belief.bf10) {
      const after = belief.probNull[field.chance.value];
      field.chanceText.value = quantity.chances[field.chance.value];
      field.chance.setAttribute("aria-valuetext", field.chanceText.value);
      field.bf10.value = belief.bf10;
      field.probNull.value = /^[<>]/.test(after) ? after : `= ${after}`;
      field.hypotheses.value = quantity.h0 && `H0: ${quantity.h0}. H1: ${belief.h1}.`;
    }
    if (quantity.frame) {
      const posterior = quantity.posteriors[field.scale.value] ?? quantity.posteriors[0];
      field.estimate.value = posterior.estimate;
      for (const name of ["curve", "shade", "prior"]) shape(name).setAttribute("d", posterior[name]);
      showRope(quantity.frame, posterior);
    }
  }

  function showAxis(frame) {
    shape("null").setAttribute("d", frame.null === null ? "" : `M${1000 * frame.null},0V200`);
    const ticks = frame.ticks.map(([place, text]) => {
      const tick = document.createElement("span");
      tick.textContent = text;
      tick.style.left = `${100 * place}%`;
      return tick;
    });
    form.querySelector(".ticks").replaceChildren(...ticks);
  }

  function restore() {
    const quantity = chosen();
    const shown = {
      quantity: quantities.length > 1,
      evidence: quantity.chances.length > 0,
      scale: quantity.scales.length > 1,
      posterior: Boolean(quantity.frame),
      fixed: quantity.posteriors.length < quantity.scales.length,
    };
    for (const part of form.querySelectorAll("[data-part]")) part.hidden = !shown[part.dataset.part];
    field.chance.max = quantity.chances.length - 1;
    field.chance.value = quantity.chance;
    field.scale.max = quantity.scales.length - 1;
    field.scale.value = quantity.scale;
    [field.low.value, field.high.value] = quantity.rope.map((end) => end ?? "");
    if (quantity.frame) showAxis(quantity.frame);
    update();
  }

  for (const quantity of quantities) field.quantity.add(new Option(quantity.name));
  form.addEventListener("input", (event) => (event.target === field.quantity ? restore : update)());
  form.addEventListener("submit", (event) => event.preventDefault());
  field.restore.addEventListener("click", restore);
  restore();
  section.hidden = false;
}

document.querySelectorAll(".beliefs").forEach(wire);
