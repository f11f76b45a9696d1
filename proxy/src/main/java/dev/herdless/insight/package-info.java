/**
 * What the cache did, and why: metrics, the access log, explanations, advice and shadow mode's report. It only
 * listens and reads: it changes nothing in the cache, and shows no credential.
 */
@NullMarked
package dev.herdless.insight;

import org.jspecify.annotations.NullMarked;
