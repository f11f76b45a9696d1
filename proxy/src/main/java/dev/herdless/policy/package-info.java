/**
 * The rules, as pure decisions: which route, which key, may an answer be stored, may it serve this request, is a
 * refresh due. Time and chance come as arguments. Knows nothing of storage, Redis or sockets.
 */
@NullMarked
package dev.herdless.policy;

import org.jspecify.annotations.NullMarked;
