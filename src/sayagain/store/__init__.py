"""Database access: releases and alerts."""
