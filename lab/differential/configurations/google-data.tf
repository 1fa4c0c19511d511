resource "google_pubsub_topic" "orders" {
  name   = "orders"
  labels = { revision = var.revision }
}

resource "google_pubsub_subscription" "billing" {
  name                 = "billing"
  topic                = google_pubsub_topic.orders.id
  ack_deadline_seconds = 20 * var.revision
}

resource "google_secret_manager_secret" "password" {
  secret_id = "password"
  labels    = { revision = var.revision }

  replication {
    auto {}
  }
}

resource "google_secret_manager_secret_version" "password" {
  secret      = google_secret_manager_secret.password.id
  secret_data = "password-${var.revision}"
}

resource "google_storage_bucket" "reports" {
  name                        = "lab-reports"
  location                    = "EU"
  uniform_bucket_level_access = true
  labels                      = { revision = var.revision }
}
