import { showHome } from "./home.js";
import { showReview } from "./review.js";

const [, id] = location.pathname.match(/^\/w\/([^/]+)$/) ?? [];
await (id ? showReview(id) : showHome());
