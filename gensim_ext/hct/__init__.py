"""HCT, the hybrid context-aware topic model of Li and Suzuki."""
