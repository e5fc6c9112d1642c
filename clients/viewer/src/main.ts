import { connect, RpcError, type Client } from "animd";

import { enableDraco } from "./draco.js";
import { listenForShortcuts } from "./keys.js";
import { Banners } from "./panels/banners.js";
import { setUpTabs } from "./panels/tabs.js";
import { sleep } from "./sleep.js";
import { askForToken, keptToken } from "./token.js";
import { Viewer } from "./viewer.js";

const NOT_ALLOWED = -32002;
/** Enough for a crowd's bake on a slow machine. */
const TIMEOUT_SECONDS = 60;
/** With the path that a proxy may have put before the daemon's. */
const ADDRESS = location.origin + location.pathname.replace(/(\/index\.html|\/)?$/, "/");

async function connectWithRetries(banners: Banners): Promise<Client> {
  for (let token = keptToken(); ;) {
    try {
      const client = await connect(ADDRESS, { timeout: TIMEOUT_SECONDS, token });
      banners.hide("connection");
      return client;
    } catch (error) {
      if (error instanceof RpcError && error.code === NOT_ALLOWED) {
        banners.hide("connection");
        token = await askForToken(token !== undefined);
        continue;
      }
      banners.show("connection", error);
      await sleep(1);
    }
  }
}

const banners = new Banners();
enableDraco();
setUpTabs();
listenForShortcuts();
const client = await connectWithRetries(banners);
// For the browser's console.
Object.assign(window, { animd: new Viewer(client, banners) });
