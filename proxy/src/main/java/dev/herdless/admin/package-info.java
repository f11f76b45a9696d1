/** The admin API and the dashboard, served on their own port. Nothing here makes a caching decision. */
@NullMarked
package dev.herdless.admin;

import org.jspecify.annotations.NullMarked;
