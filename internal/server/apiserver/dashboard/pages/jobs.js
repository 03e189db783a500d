// Everybody's jobs.
import { jobList } from "../parts/joblist.js";

export const jobsPage = (view) => ({ title: "Jobs", parts: [jobList(view, { title: "All users’ jobs" })] });
