/** Routes and their settings, and finding the route of a request. */
@NullMarked
package dev.herdless.policy.route;

import org.jspecify.annotations.NullMarked;
