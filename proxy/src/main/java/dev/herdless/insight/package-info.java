/**
 * Reports what the cache did and why. {@link dev.herdless.insight.Insight} listens to the cache and feeds the
 * subpackages: metrics, the access log, advice and shadow mode. {@link dev.herdless.insight.Explainer} explains a
 * single request. Nothing here changes the cache, and no output contains a credential.
 */
@NullMarked
package dev.herdless.insight;

import org.jspecify.annotations.NullMarked;
