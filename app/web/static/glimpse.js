// A camera's picture before it is saved, turned and stretched as its form says.

import { request } from "./api.js";
import { Field, Step } from "./forms.js";
import { html, useRef, useState } from "./view.js";

const ROTATIONS = [0, 90, 180, 270].map((degrees) => [degrees, `${degrees}°`]);
const WIDTH = 640;

export const readView = (data) => ({
  rotation: Number(data.get("rotation")),
  aspect: data.get("aspect").trim() || null,
});

/** The fields, and a function to call when the source changes. `readSource` is as `useOriginFields` gives it. */
export function useViewFields(stream, readSource) {
  const [[picture, setPicture], latest, step] = [useState(null), useRef(null), useRef(null)];

  async function show(data) {
    const asked = (latest.current = { ...readView(data), stream: stream?.name, max_width: WIDTH });
    try {
      const answer = await request("POST", "/v1/picture", { ...asked, source: await readSource(data) });
      if (latest.current === asked) setPicture(answer);
    } catch (error) {
      if (latest.current !== asked) return;
      setPicture(null);
      throw error;
    }
  }

  /** A picture from another address must not pass for this one's. */
  function forget() {
    latest.current = null;
    setPicture(null);
  }

  // Only a camera that has given a picture is asked again unbidden, since wrong logins lock one.
  const onChange = ({ target }) => picture && step.current(target.form);
  const reveal = ({ target }) => target.parentElement.scrollIntoView({ block: "nearest" });
  const figure = () => html`<figure class="glimpse">
    <img src="data:image/jpeg;base64,${picture.jpeg}" alt="The camera's picture" onLoad=${reveal} />
    <small>${`${picture.width}×${picture.height}. People should stand upright, neither thin nor squat.`}</small>
  </figure>`;
  const fields = html`
    <${Step} perform=${show} start=${step} busyText="Connecting…">Show the picture<//>
    ${picture && figure()}
    <div class="pair" onChange=${onChange}>
      <${Field} label="Turn clockwise" name="rotation" value=${stream?.rotation} options=${ROTATIONS} />
      <${Field} label="True shape" name="aspect" value=${stream?.aspect} placeholder="as sent"
        hint="Such as 16:9, if it looks squeezed." />
    </div>
  `;
  return [fields, forget];
}
