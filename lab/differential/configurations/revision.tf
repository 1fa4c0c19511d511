variable "revision" {
  description = "Raised to update the resources."
  type        = number
  default     = 1
}
