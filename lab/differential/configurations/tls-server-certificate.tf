variable "url" {
  type = string
}

data "tls_certificate" "issuer" {
  url = var.url
}

output "thumbprint" {
  value = data.tls_certificate.issuer.certificates[0].sha1_fingerprint
}
