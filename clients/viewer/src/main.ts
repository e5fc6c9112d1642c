import { connect, type Client } from "animd";

import { listenForShortcuts } from "./keys.js";
import { Banners } from "./panels/banners.js";
import { setUpTabs } from "./panels/tabs.js";
import { sleep } from "./sleep.js";
import { Viewer } from "./viewer.js";

async function connectPatiently(banners: Banners): Promise<Client> {
  for (;;) {
    try {
      const client = await connect(location.origin, { timeout: 20 });
      banners.hide("connection");
      return client;
    } catch (error) {
      banners.show("connection", error);
      await sleep(1);
    }
  }
}

const banners = new Banners();
setUpTabs();
listenForShortcuts();
const client = await connectPatiently(banners);
// For the browser's console.
Object.assign(window, { animd: new Viewer(client, banners) });
